/** Gives the panel a closing without making it wait for a large one. */
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { hasMoreSalesThan } from '../../../activities/ledger/closing';
import { safeMessage } from '../../../activities/platform/errors';
import { epochOf } from '../../../activities/platform/time';
import type { Context } from '../../setup/context';
import { closePeriod } from './close';
import type { Period } from './period';
import type { Closing } from './result';
import { storedClosing } from './stored';

/** A period of all branches with more sales than this is checked in the background. */
const MOST_WAITED_FOR = 20_000;
const FRESH_MS = 10 * 60_000;
/** A SQLite query stops the whole process, so the page that asked for it leaves first. */
const HEAD_START_MS = 300;

export type Shown =
  | { source: 'just checked'; closing: Closing }
  /** `closing` is unset until each of the period's days has been checked once. */
  | { source: 'stored'; closing?: Closing; check: 'running' | 'failed' | 'none' };

export class BackgroundClosings {
  private readonly checks = new Map<string, 'running' | 'failed'>();
  private readonly oneAtATime = pLimit(1);
  private readonly stopping = new AbortController();

  constructor(private readonly context: Context) {}

  /** `again` checks a large period even if its stored closing is recent, or its last check failed. */
  async show(period: Period, { again = false } = {}): Promise<Shown> {
    const { ledger } = this.context;
    if (period.branch !== undefined || !(await hasMoreSalesThan(ledger, period, MOST_WAITED_FOR))) {
      return { source: 'just checked', closing: await closePeriod(this.context, period) };
    }
    const key = `${period.since} ${period.until}`;
    // Read first, so that a check that ends meanwhile is not shown as ended beside the closing from before it.
    const check = this.checks.get(key);
    const closing = await storedClosing(ledger, period);
    const isFresh = closing && Date.now() - epochOf(closing.checkedAt) < FRESH_MS;
    if (!again && (check || isFresh)) return { source: 'stored', closing, check: check ?? 'none' };
    this.start(key, period);
    return { source: 'stored', closing, check: 'running' };
  }

  stop(): void {
    this.stopping.abort();
  }

  private start(key: string, period: Period): void {
    if (this.checks.get(key) === 'running') return;
    const { signal } = this.stopping;
    this.checks.set(key, 'running');
    this.oneAtATime(async () => {
      await sleep(HEAD_START_MS, undefined, { signal });
      await closePeriod(this.context, period, { signal });
      this.checks.delete(key);
    }).catch((error) => {
      this.checks.set(key, 'failed');
      if (!signal.aborted) this.context.log.warn({ error: safeMessage(error) }, 'the closing failed');
    });
  }
}
