/** One process's delivery to Protheus: its parts, joined, and the loops that feed them from the ledger. */
import type { Client } from '@temporalio/client';
import type { Ready, Standing, Unrecorded } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { BackgroundTask } from '../platform/background-task';
import type { Telemetry } from '../platform/telemetry';
import { timestamp } from '../platform/time';
import { Admission } from './admission';
import { matchCallbacks } from './callbacks';
import { Checker } from './check';
import { Protheus } from './client';
import { Dispatcher } from './dispatcher';
import { Probe } from './probe';
import { Recorder } from './recorder';
import { RestoreGuard } from './restore-guard';
import { Sender } from './sender';
import type { ProtheusService } from './service';

/** Other processes and commands only write to the ledger, so it is looked at this often. */
const POLL_MS = 500;
const COMPARE_MS = 30_000;
/** Starting a run takes the processor, so the record whose place it fills is given this long to get on the wire. */
const HEAD_START_MS = 15;

/** How many runs may be on their way to Protheus's threads, so that those never wait for Temporal. */
export const runsAhead = (threads: number): number => Math.max(24, 2 * threads);

export interface DeliveryDeps extends Stores, Telemetry {
  /** Every Protheus service, as they share a task queue. */
  services: readonly ProtheusService[];
  /** Those whose runs this process starts. */
  dispatched: readonly ProtheusService[];
  temporal: Client;
  stopping: AbortSignal;
}

export class ProtheusDelivery {
  readonly recorder: Recorder;
  private readonly sender: Sender;
  private readonly checker: Checker;
  private readonly admission: Admission;
  private readonly protheus: Protheus;
  private readonly guard: RestoreGuard;
  private readonly dispatcher: Dispatcher;
  private tasks: Record<'turns' | 'news' | 'verdicts' | 'callbacks' | 'compare', BackgroundTask> | undefined;

  constructor(private readonly deps: DeliveryDeps) {
    const { ledger, settings, services, temporal, log, stopping } = deps;
    const hold = { ledger, settings, destination: 'protheus', services: services.map(({ name }) => name) } as const;
    const protheus = (this.protheus = new Protheus(settings, ledger));
    const guard = (this.guard = new RestoreGuard(ledger, temporal, log));
    const admission = (this.admission = new Admission(
      runsAhead(settings.PROTHEUS_CONCURRENCY),
      () => this.sender.queued,
    ));
    const probe = new Probe(protheus, hold, stopping);
    const dispatcher = (this.dispatcher = new Dispatcher({
      ...deps,
      services: deps.dispatched,
      admission,
      probe,
      guard,
    }));
    this.checker = new Checker({ ...deps, lastHeldAt: () => dispatcher.lastHeldAt });
    this.recorder = new Recorder({ ...deps, onRecorded: () => this.tasks?.callbacks.request() });
    this.sender = new Sender({
      ...deps,
      protheus,
      probe,
      hold,
      guard,
      recorder: this.recorder,
      onTurnTaken: () => void setTimeout(() => admission.admitNext(), HEAD_START_MS),
      onHeld: () => void (dispatcher.lastHeldAt = Date.now()),
    });
  }

  /** Call once the worker polls its task queue. */
  start(): void {
    const { dispatcher, guard, deps } = this;
    const task = (name: string, work: () => Promise<unknown>, gapMs: number, everyMs?: number) =>
      new BackgroundTask(work, { name, log: deps.log, stopping: deps.stopping, gapMs, everyMs });
    this.tasks = {
      turns: task('give turns', () => dispatcher.giveTurns(), 20, POLL_MS),
      news: task('tell workflows', () => dispatcher.tellNews(), 20, POLL_MS),
      verdicts: task('store kept verdicts', () => this.recorder.storeKeptVerdicts(), 0, POLL_MS),
      callbacks: task('match callbacks', () => this.matchPutOff(), 50),
      compare: task('compare the ledger with the namespace', () => guard.compare(), 0, COMPARE_MS),
    };
    for (const started of Object.values(this.tasks)) started.request();
  }

  /** Looks at the ledger now, and not at the next poll. */
  wake(): void {
    this.tasks?.turns.request();
    this.tasks?.news.request();
  }

  async check(token: string): Promise<Ready | Standing> {
    this.admission.pickedUp(token);
    const result = await this.checker.check(token);
    if (result.kind !== 'ready') this.admission.leave(token);
    return result;
  }

  claimAndPost(token: string, revision: string): Promise<Standing | Unrecorded> {
    const result = this.sender.claimAndPost({ token, revision });
    this.admission.leave(token);
    return result;
  }

  /** Call after `stopping` is aborted and the activities have ended. */
  async close(): Promise<void> {
    await Promise.all(Object.values(this.tasks ?? {}).map((task) => task.idle()));
    await this.guard.close();
    this.protheus.close();
  }

  /** A callback is put off while a POST that may be given its id is in flight, so it is tried again after each. */
  private async matchPutOff(): Promise<void> {
    const { deps } = this;
    const receivedSince = timestamp(Date.now() - deps.settings.PROTHEUS_TIMEOUT - deps.settings.CLAIM_MARGIN);
    await matchCallbacks(deps, deps.services, { receivedSince });
    this.wake();
  }
}
