import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { safeMessage } from './errors';

/** A background task that runs one at a time. Any number of calls during a run make one more run. */
export class Coalesced {
  private running: Promise<void> | undefined;
  private wanted = false;

  /** A failure is only logged: what the task was to do is in the ledger, for the next call to find. */
  constructor(
    private readonly name: string,
    private readonly task: () => Promise<void>,
    private readonly log: Logger,
    private readonly gapMs = 0,
  ) {}

  readonly kick = (): void => {
    this.wanted = true;
    this.running ??= this.run();
  };

  async idle(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    while (this.wanted) {
      this.wanted = false;
      await this.task().catch((error) => this.log.warn({ task: this.name, error: safeMessage(error) }, 'task failed'));
      await sleep(this.gapMs);
    }
    this.running = undefined;
  }
}
