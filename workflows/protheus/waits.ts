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
  private readonly received = new Set<string>();
  private releaseRequest: ReleaseRequest | undefined;

  constructor() {
    for (const name of [...WAITS, Signal.recheck]) {
      setHandler(defineSignal(name), () => void this.received.add(name), { description: SIGNAL_DESCRIPTIONS[name] });
    }
    const onRelease = () => void (this.releaseRequest = { lastCheckedBy: this.lastCheckedBy });
    setHandler(defineSignal(Signal.release), onRelease, { description: SIGNAL_DESCRIPTIONS.release });
  }

  /** Any signal came since the last check began. */
  get signalled(): boolean {
    return this.received.size > 0;
  }

  /** Call before a check: a fact that is stored after it is signalled again. */
  forgetSignals(): void {
    this.received.clear();
  }

  async for(wait: Wait, record: Waiting): Promise<void> {
    const summary = showWaiting(record, this.note);
    // A late callback is evidence too.
    const signals = [wait, Signal.recheck, ...(wait === 'evidence' ? ['callback'] : [])];
    const isOver = () => signals.some((name) => this.received.has(name)) || !!this.releaseRequest;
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
