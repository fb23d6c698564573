import { CancellationScope, condition, defineSignal, setHandler } from '@temporalio/workflow';
import { Signal, WAITS, type Wait, type Waiting } from '../contract';
import { showWaiting, SIGNAL_DESCRIPTIONS } from './display';

interface ReleaseRequest {
  lastCheckedBy: string;
}

/** A run's signals, and the waits that they end. Each wait has a timer too, which covers a lost signal. */
export class Waits {
  /** The id of the run that last checked the record. After a Reset it is the old run's, until the new one checks. */
  lastCheckedBy = '';
  /** What became of the last `release`, as a signal gives its sender no answer. */
  note = '';
  /** The name of each signal of this run, in order. */
  private readonly received: string[] = [];
  private signalsBeforeCheck = 0;
  private releaseRequest: ReleaseRequest | undefined;

  constructor() {
    for (const name of [...WAITS, Signal.recheck]) {
      setHandler(defineSignal(name), () => void this.received.push(name), { description: SIGNAL_DESCRIPTIONS[name] });
    }
    const onRelease = () => void (this.releaseRequest = { lastCheckedBy: this.lastCheckedBy });
    setHandler(defineSignal(Signal.release), onRelease, { description: SIGNAL_DESCRIPTIONS.release });
  }

  get signalCount(): number {
    return this.received.length;
  }

  /** Any signal came since the last check began. */
  get signalled(): boolean {
    return this.signalCount > this.signalsBeforeCheck;
  }

  /** Forgets the signals that came before a check began, as it has read the facts that they told of. */
  forgetSignals(count: number): void {
    this.signalsBeforeCheck = count;
  }

  async for(wait: Wait, record: Waiting): Promise<void> {
    const summary = showWaiting(record, this.note);
    // A late callback is evidence too.
    const signals = [wait, Signal.recheck, ...(wait === 'evidence' ? ['callback'] : [])];
    const hasCome = (name: string) => this.received.includes(name, this.signalsBeforeCheck);
    const isOver = () => signals.some(hasCome) || !!this.releaseRequest;
    if (!isOver()) await condition(isOver, Math.max(1, record.timeoutMs), { summary });
  }

  /** Runs `work` to its end, or cancels it at the first signal. */
  async unlessSignalled(work: () => Promise<unknown>): Promise<void> {
    const scope = new CancellationScope();
    await Promise.race([scope.run(work), condition(() => this.signalled)]);
    scope.cancel();
  }

  takeReleaseRequest(): ReleaseRequest | undefined {
    const request = this.releaseRequest;
    this.releaseRequest = undefined;
    return request;
  }
}
