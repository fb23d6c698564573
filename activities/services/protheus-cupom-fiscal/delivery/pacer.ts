/** The longest that a start waits for its cupom to be picked up. Behind a slow Protheus, starts still go on. */
const PACE_MS = 250;
/** A sender that has picked up nothing for this long is paused, or is not in this process. */
const STALLED_MS = 2000;

/**
 * Keeps workflow starts in step with this process's sender. A task that finds a free slot is handed straight over;
 * one that does not goes through Temporal's queues, at the cost of more writes.
 */
export class Pacer {
  private readonly waiting = new Map<string, () => void>();
  private pickedUpAt = 0;

  /** The sender calls this with each cupom that it begins on. */
  pickedUp(token: string): void {
    this.pickedUpAt = Date.now();
    this.waiting.get(token)?.();
  }

  /** Runs `start`. If that started a workflow, waits for the sender to pick its cupom up. */
  async inStep(token: string, start: () => Promise<boolean>): Promise<boolean> {
    if (Date.now() - this.pickedUpAt > STALLED_MS) return start();
    let timer: NodeJS.Timeout | undefined;
    const pickedUp = new Promise<void>((resolve) => {
      this.waiting.set(token, resolve);
      timer = setTimeout(resolve, PACE_MS);
    });
    try {
      const started = await start();
      if (started) await pickedUp;
      return started;
    } finally {
      clearTimeout(timer);
      this.waiting.delete(token);
    }
  }
}
