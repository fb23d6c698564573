import type { Client } from '@temporalio/client';
import type { Logger } from 'pino';
import { markIfBehind } from '../ledger/claim-count';
import type { Ledger } from '../ledger/ledger';
import { ledgerIdentity } from '../ledger/migrations';
import { safeMessage } from '../platform/errors';
import { readNote, writeNote } from './namespace-note';

/** An answer of Temporal serves for this long, and Temporal is told at most this often. */
const GAP_MS = 2000;
/** An answer this old is renewed meanwhile, so that a steady flow of POSTs never waits for one. */
const RENEW_MS = 1500;
const DEADLINE_MS = 10_000;

/** Keeps the namespace's count of claims in step with the ledger's, so that a restored or copied ledger is noticed. */
export class RestoreGuard {
  /** The highest count that this process has made or been told of. A ledger with a lower one is behind. */
  seen = 0;
  private told = 0;
  private askedAt = 0;
  private asking: Promise<void> | undefined;
  private nextTelling: NodeJS.Timeout | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly temporal: Client,
    private readonly log: Logger,
  ) {}

  /** Compares the two counts, unless that was done a moment ago, and marks a ledger that is behind. */
  async compare(): Promise<void> {
    const age = Date.now() - this.askedAt;
    if (age < RENEW_MS) return;
    const asking = (this.asking ??= this.ask().finally(() => (this.asking = undefined)));
    // If a renewal fails, the answer soon runs out, and the next caller meets that failure.
    if (age < GAP_MS) asking.catch(() => undefined);
    else await asking;
  }

  /**
   * The first claim after an idle spell is told to Temporal before its POST, as a backup may be from just before it.
   * Those that follow are told together, a moment later.
   */
  async claimed(count: number): Promise<void> {
    this.seen = Math.max(this.seen, count);
    if (!this.nextTelling) await this.tell();
  }

  async close(): Promise<void> {
    await this.asking?.catch(() => undefined);
    await this.tell();
    clearTimeout(this.nextTelling);
  }

  private async ask(): Promise<void> {
    const note = await this.inTime(() => readNote(this.temporal));
    this.seen = Math.max(this.seen, note?.claims ?? 0);
    if (await markIfBehind(this.ledger.db, this.seen)) this.told = this.seen;
    this.askedAt = Date.now();
  }

  private async tell(): Promise<void> {
    clearTimeout(this.nextTelling);
    this.nextTelling = undefined;
    const { seen } = this;
    if (seen <= this.told) return;
    this.nextTelling = setTimeout(() => void this.tell(), GAP_MS).unref();
    try {
      const { id } = await ledgerIdentity(this.ledger.db);
      await this.inTime(() => writeNote(this.temporal, id, seen));
      this.told = Math.max(this.told, seen);
    } catch (error) {
      this.log.warn({ error: safeMessage(error) }, 'Temporal has yet to be told the count of claims');
    }
  }

  private inTime<T>(call: () => Promise<T>): Promise<T> {
    return this.temporal.withDeadline(Date.now() + DEADLINE_MS, call);
  }
}
