import { setImmediate as nextTurn } from 'node:timers/promises';
import { ACTIVITY_BUDGET_MS, Situacao, type DrainResult } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Stores } from '../capture/stores';
import { afterOutcome, policyOf } from '../delivery/hold-rules';
import type { Streaks } from '../ledger/holds';
import { messageOf } from '../platform/errors';
import { keptReply } from '../platform/http';
import { announce, type Telemetry } from '../platform/telemetry';
import { timestamp } from '../platform/time';
import { claimDue, outcomeOf, storeResults, type ClaimedItem, type Result } from './claims';
import type { Illi } from './client';
import { failureOf } from './failure';
import { judgeIlli } from './reply';

/** Results are stored this often. Enough items are claimed ahead to keep every sender busy for that long. */
const STORE_EVERY_MS = 100;
const MOST_CLAIMED = 1000;

interface DrainDeps extends Pick<Stores, 'ledger' | 'settings'>, Telemetry {
  /** All those that send to ILLI, as they share its hold. */
  services: readonly Service[];
}

/** Sends one service's due items to ILLI. The ledger is written in batches while the requests go on. */
export class Drain {
  private readonly results: Result[] = [];
  private readonly counts = { delivered: 0, failed: 0 };
  private readonly concurrency: number;
  /** Claimed, and with no result yet. */
  private open = 0;
  /** As the ledger will have them once `results` are stored, so that a hold stops the claimed items at once. */
  private streaks: Streaks = { branches: {} };
  private ending: DrainResult['state'] | undefined;
  private waitingFor: { open: number; resolve(): void } | undefined;

  constructor(
    private readonly deps: DrainDeps,
    private readonly illi: Illi,
    private readonly service: Service,
  ) {
    this.concurrency = deps.settings.ILLI_CONCURRENCY;
  }

  async run(signal: AbortSignal): Promise<DrainResult> {
    // At once, not at the next store: a request begun after a SIGTERM could outlast the time allowed to stop.
    signal.addEventListener('abort', () => (this.ending ??= 'working'), { once: true });
    const until = Date.now() + ACTIVITY_BUDGET_MS;
    try {
      await this.sendAll(() => !this.ending && !signal.aborted && Date.now() < until);
    } finally {
      this.ending ??= 'working';
      while (this.open) await this.waitForOpen(0);
      await this.store();
    }
    return { ...this.counts, state: this.ending, waitMs: this.deps.settings.LONGEST_WAIT };
  }

  private async sendAll(goesOn: () => boolean): Promise<void> {
    let ahead = 2 * this.concurrency;
    while (goesOn()) {
      // Invalid items on SQLite never reach the event loop, and heartbeats need it.
      await nextTurn();
      const stored = await this.store();
      const claimed = this.open < ahead ? await this.claim(ahead - this.open) : undefined;
      if (claimed === 'paused') this.ending = 'paused';
      if (!this.open && !stored && !this.results.length) this.ending ??= claimed === 'held' ? 'held' : 'idle';
      if (!this.open) continue;
      const started = Date.now();
      await this.waitForOpen(this.open > this.concurrency ? Math.max(this.concurrency, this.open / 4) : 0);
      const perStore = (this.results.length * STORE_EVERY_MS) / Math.max(1, Date.now() - started);
      ahead = Math.ceil(Math.min(2 * this.concurrency + 2 * perStore, 2 * ahead, MOST_CLAIMED + this.concurrency));
    }
  }

  private async claim(count: number): Promise<'claimed' | 'paused' | 'held'> {
    const claims = await claimDue(this.deps, this.service.name, count);
    if (typeof claims === 'string') return claims;
    if (claims.length) announce('claimed', this.service.name);
    this.open += claims.length;
    for (const claim of claims) {
      void this.illi.turn(async () => {
        const isHeld = this.streaks.all?.hold && !claim.trial;
        const sent = this.ending || isHeld || Date.now() > claim.startBy ? undefined : await this.send(claim);
        this.results.push({ claim, sent });
        this.foresee({ claim, sent });
        if (--this.open <= (this.waitingFor?.open ?? -1)) this.waitingFor?.resolve();
      });
    }
    return 'claimed';
  }

  private foresee(result: Result): void {
    const outcome = outcomeOf(result);
    if (outcome) this.streaks = afterOutcome(this.streaks, outcome, policyOf('illi', this.deps.settings), Date.now());
  }

  private async send({ token, attempt, conteudo }: ClaimedItem): Promise<Result['sent']> {
    const { log, events } = this.deps;
    const service = this.service.name;
    const started = Date.now();
    const start = { attempt, startedAt: timestamp(started) };
    const mapped = this.map(conteudo);
    if ('problem' in mapped) {
      this.counts.failed++;
      log.warn({ service, token, cause: 'invalid' }, 'item failed');
      const verdict = { situacao: Situacao.error, cause: 'invalid', message: mapped.problem } as const;
      return { ...start, verdict, durationMs: 0, status: null, request: null, reply: null, mayLandLater: false };
    }

    const { request } = mapped;
    const exchange = await this.illi.post(this.service, request);
    const durationMs = Date.now() - started;
    announce('answered', service, token);
    const verdict = judgeIlli(exchange, this.illi.redact);
    const cause = 'cause' in verdict ? verdict.cause : undefined;
    this.counts[cause ? 'failed' : 'delivered']++;
    events.emit('attempt', { service, situacao: verdict.situacao, durationMs });
    if (cause) log.warn({ service, token, cause }, 'item failed');
    const mayLandLater =
      exchange.kind === 'lost' || (exchange.kind === 'reply' && [502, 504].includes(exchange.status));
    const failure = failureOf(exchange, verdict);
    return { ...start, ...keptReply(exchange, this.illi.redact), verdict, durationMs, request, mayLandLater, failure };
  }

  /** A mapping that throws fails its own row, not the batch. */
  private map(content: string | null): { request: string } | { problem: string } {
    try {
      const mapped = this.service.map(content ?? '');
      return 'body' in mapped ? { request: JSON.stringify(mapped.body) } : mapped;
    } catch (error) {
      return { problem: `Registro ilegível: ${messageOf(error)}` };
    }
  }

  private async store(): Promise<number> {
    const results = [...this.results];
    if (!results.length) return 0;
    const { ledger, settings, services } = this.deps;
    const names = services.map(({ name }) => name);
    this.streaks = await storeResults({ ledger, settings, destination: 'illi', services: names }, results);
    // Only now, so that a failed write is tried once more as the drain ends.
    this.results.splice(0, results.length);
    for (const result of this.results) this.foresee(result);
    return results.length;
  }

  /** Waits until the open claims fall to `open`, or until it is time to store. */
  private waitForOpen(open: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, STORE_EVERY_MS);
      this.waitingFor = { open, resolve: () => (clearTimeout(timer), resolve()) };
    });
  }
}
