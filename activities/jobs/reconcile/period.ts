import type { Stores } from '../../capture/stores';
import { ledgerIdentity } from '../../ledger/migrations';
import { readMonitor } from '../../ledger/monitor';
import type { Service } from '../../capture/service';
import { epochOf, saoPauloTime, type Timestamp } from '../../platform/time';
import type { Reconciliation } from './result';

export type Period = Pick<Reconciliation, 'since' | 'sinceReason'>;

export interface PeriodOptions {
  /** The operator's date. */
  since?: Timestamp;
  /** Looks back no further than this. */
  windowMs?: number;
}

const dayStart = (epochMs: number): Timestamp => `${saoPauloTime(epochMs).slice(0, 10)} 00:00:00.000`;

/** How far back to look: the latest of the limits that apply. */
export async function periodOf({ ledger }: Stores, service: Service, options: PeriodOptions): Promise<Period> {
  const { start_date } = await readMonitor(ledger.db, service.name);
  const limits: Period[] = [{ since: start_date, sinceReason: start_date ? 'start date' : 'everything' }];
  if (options.since) limits.push({ since: options.since, sinceReason: 'asked' });
  if (options.windowMs) limits.push({ since: dayStart(Date.now() - options.windowMs), sinceReason: 'window' });
  // Years of records that someone else dealt with must not be posted because nobody stored a date.
  if (service.destination === 'protheus' && !start_date && !options.since) {
    const { createdAt } = await ledgerIdentity(ledger.db);
    limits.push({ since: dayStart(epochOf(createdAt)), sinceReason: 'ledger created' });
  }
  return limits.reduce((latest, limit) => ((limit.since ?? '') > (latest.since ?? '') ? limit : latest));
}
