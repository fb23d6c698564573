import type { Settings } from '../settings';
import { backoff } from '../time';

/** `fell` is given once for each outage, so that a few cupons show the cause while the rest stay pending. */
export type Health = { kind: 'up' | 'down' } | { kind: 'fell'; reason: string };

/** How long an answer vouches for Protheus. */
const TRUSTED_MS = 2000;

/**
 * Keeps cupons away from a Protheus that would give no verdict, since each one posted to it becomes an unknown
 * outcome. After a silence or a failure, a GET must be answered before the next cupom goes.
 */
export class Breaker {
  private trustedUntil = 0;
  private retryAt = 0;
  private trippedAt = 0;
  private failures = 0;
  private probing: Promise<Health> | undefined;

  constructor(
    private readonly probe: () => Promise<string | undefined>,
    private readonly settings: Pick<Settings, 'RETRY_FIRST' | 'RETRY_MOST'>,
  ) {}

  async health(): Promise<Health> {
    if (Date.now() < this.trustedUntil) return { kind: 'up' };
    if (Date.now() < this.retryAt) return { kind: 'down' };
    return (this.probing ??= this.ask().finally(() => (this.probing = undefined)));
  }

  /** Tells how a POST that began at `startedAt` ended. */
  report(answered: boolean, startedAt: number): void {
    // A request from before the last failure tells nothing new.
    if (startedAt < this.trippedAt) return;
    if (!answered) return this.trip();
    this.failures = 0;
    this.trustedUntil = Date.now() + TRUSTED_MS;
  }

  private async ask(): Promise<Health> {
    const reason = await this.probe();
    if (reason === undefined) {
      this.trustedUntil = Date.now() + TRUSTED_MS;
      return { kind: 'up' };
    }
    this.trip();
    return this.failures === 1 ? { kind: 'fell', reason } : { kind: 'down' };
  }

  private trip(): void {
    const { RETRY_FIRST, RETRY_MOST } = this.settings;
    this.trustedUntil = 0;
    this.trippedAt = Date.now();
    // One failure may be the cupom's own, so the first probe goes at once.
    this.retryAt = this.trippedAt + (this.failures && backoff(this.failures, RETRY_FIRST, RETRY_MOST));
    this.failures++;
  }
}
