import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { safeMessage } from './errors';
import { timerMs } from './time';

export interface TaskOptions {
  name: string;
  log: Logger;
  /** No run starts after it is aborted. */
  stopping: AbortSignal;
  /** The least time between two runs. */
  gapMs: number;
  /** Also runs by itself, this often. */
  everyMs?: number;
}

/** A task that runs one at a time. Any number of requests during a run make one more run. */
export class BackgroundTask {
  private running: Promise<void> | undefined;
  private wanted = false;
  private lastFailure: string | undefined;

  /** A failure is only logged: what the task was to do is in the ledger, for the next run to find. */
  constructor(
    private readonly task: () => Promise<unknown>,
    private readonly options: TaskOptions,
  ) {
    if (options.everyMs === undefined) return;
    const timer = setInterval(this.request, timerMs(options.everyMs)).unref();
    options.stopping.addEventListener('abort', () => clearInterval(timer));
  }

  readonly request = (): void => {
    if (this.options.stopping.aborted) return;
    this.wanted = true;
    this.running ??= this.run();
  };

  async idle(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    while (this.wanted && !this.options.stopping.aborted) {
      this.wanted = false;
      const failure = await this.task().then(() => undefined, safeMessage);
      // An outage would otherwise be logged at every run.
      if (failure && failure !== this.lastFailure) {
        this.options.log.warn({ task: this.options.name, error: failure }, 'task failed');
      }
      this.lastFailure = failure;
      await sleep(this.options.gapMs);
    }
    this.running = undefined;
  }
}
