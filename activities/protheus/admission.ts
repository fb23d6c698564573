/** A run that this process has not begun to check by now has gone to another worker. */
const PICK_UP_MS = 500;
/** A check that takes longer than this is failing, and must not keep the others out. */
const CHECK_MS = 5000;

/**
 * Lets runs in only as fast as this process posts. A backlog then waits in the ledger, where it costs nothing,
 * and not in a local activity, whose workflow task would add to its history every few seconds.
 */
export class Admission {
  /** The runs that were let in and have yet to reach the queue for Protheus. */
  private readonly onTheirWay = new Map<string, NodeJS.Timeout>();
  private readonly waiting: (() => void)[] = [];

  constructor(
    private readonly size: number,
    private readonly queuedForProtheus: () => number,
  ) {}

  /** Resolves when there is room for this item's run. */
  enter(token: string): Promise<void> {
    return new Promise((resolve) => {
      this.waiting.push(() => resolve(this.expect(token, PICK_UP_MS)));
      this.admitNext();
    });
  }

  pickedUp(token: string): void {
    if (this.onTheirWay.has(token)) this.expect(token, CHECK_MS);
  }

  /** The run has joined the queue for Protheus, or will not. */
  leave(token: string): void {
    clearTimeout(this.onTheirWay.get(token));
    this.onTheirWay.delete(token);
    this.admitNext();
  }

  /** Call when the queue for Protheus has grown shorter. */
  admitNext(): void {
    while (this.waiting.length && this.onTheirWay.size + this.queuedForProtheus() < this.size) this.waiting.shift()?.();
  }

  private expect(token: string, ms: number): void {
    clearTimeout(this.onTheirWay.get(token));
    this.onTheirWay.set(
      token,
      setTimeout(() => this.leave(token), ms),
    );
  }
}
