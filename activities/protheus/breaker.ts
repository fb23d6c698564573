import type { Settings } from '../platform/settings';
import { backoff } from '../platform/time';

/** `fell` is given once for each outage, so that a few cupons show the cause while the rest stay pending. */
export type Health = { kind: 'up' | 'down' } | { kind: 'fell'; reason: string };

/** How long an answer vouches for Protheus. */
const TRUSTED_MS = 2000;
/** A healthy Protheus may refuse the GET just as a wrong address does, so a doubt ends by itself, later each time. */
const DOUBT_FIRST_MS = 60_000;
const DOUBT_MOST_MS = 3_600_000;
/** This many cupons in a row, refused in the same words, are as good as unanswered. */
const SAME_REFUSALS = 10;

/** The last cupons got a `refusal` that may be about the address. Until `until`, a GET that gets it too shows it is. */
interface Doubt {
  refusal: string;
  cupons: number;
  spells: number;
  until: number;
}

/**
 * Keeps cupons away from a Protheus that would give no verdict, since each one posted to it becomes an unknown
 * outcome. After a silence or a failure, a GET must be answered before the next cupom goes.
 */
export class Breaker {
  private trustedUntil = 0;
  private retryAt = 0;
  private trippedAt = 0;
  private failures = 0;
  private wasUp = true;
  private doubt: Doubt | undefined;
  private probing: Promise<Health> | undefined;

  constructor(
    private readonly probe: (refusal?: string) => Promise<string | undefined>,
    private readonly settings: Pick<Settings, 'RETRY_FIRST' | 'RETRY_MOST'>,
  ) {}

  async health(): Promise<Health> {
    if (Date.now() < this.trustedUntil) return { kind: 'up' };
    if (Date.now() < this.retryAt) return { kind: 'down' };
    return (this.probing ??= this.ask().finally(() => (this.probing = undefined)));
  }

  /** Tells how a POST that began at `startedAt` ended. */
  report(answered: boolean, startedAt: number, refusal?: string): void {
    // A request from before the last failure tells nothing new.
    if (startedAt < this.trippedAt) return;
    this.doubt = refusal === undefined ? undefined : deepened(this.doubt, refusal);
    if (!answered || (this.doubt?.cupons ?? 0) >= SAME_REFUSALS) return this.trip();
    this.failures = 0;
    this.trustedUntil = this.doubt ? 0 : Date.now() + TRUSTED_MS;
  }

  private async ask(): Promise<Health> {
    const { doubt, wasUp } = this;
    const reason = await this.probe(doubt && Date.now() < doubt.until ? doubt.refusal : undefined);
    this.wasUp = reason === undefined;
    if (reason === undefined) {
      this.trustedUntil = Date.now() + TRUSTED_MS;
      return { kind: 'up' };
    }
    this.trip();
    return wasUp ? { kind: 'fell', reason } : { kind: 'down' };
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

function deepened(last: Doubt | undefined, refusal: string): Doubt {
  const doubt = last?.refusal === refusal ? last : { refusal, cupons: 0, spells: 0, until: 0 };
  const cupons = doubt.cupons + 1;
  if (Date.now() < doubt.until) return { ...doubt, cupons };
  const spells = doubt.spells + 1;
  return { refusal, cupons, spells, until: Date.now() + backoff(spells, DOUBT_FIRST_MS, DOUBT_MOST_MS) };
}
