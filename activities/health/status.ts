import { Situacao, type Destination } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Stores } from '../capture/stores';
import { countDismissedErrors, countItems, oldestItem, pendingFollowUps, type OpenItem } from '../ledger/counts';
import { countOpenDiscrepancies, openDiscrepancies } from '../ledger/discrepancies';
import { readMonitor } from '../ledger/monitor';
import { isPaused } from '../ledger/state';
import type { Discrepancy, LedgerDb, Monitor } from '../ledger/tables';
import { epochOf, type Timestamp } from '../platform/time';
import { errorGroups, type CauseGroup } from './error-groups';

export type SituacaoName = keyof typeof Situacao;

/** A service's figures. Whether they are good is for `findTroubles` to say. */
export interface ServiceStatus {
  service: string;
  destination: Destination;
  paused: boolean;
  /** `error` leaves out the errors that an operator has dismissed. */
  counts: Record<SituacaoName, number>;
  dismissed: number;
  /** How long the oldest pending item has waited for its turn. Zero if there is none. */
  lagMs: number;
  /** Since when the oldest item of each situação but success has been in it. */
  since: Partial<Record<SituacaoName, Timestamp>>;
  /** The undelivered item that has stood still the longest. */
  oldest: OpenItem | null;
  errors: CauseGroup[];
  /** Those that nobody has dismissed. */
  discrepancies: { count: number; first: (Pick<Discrepancy, 'token' | 'kind' | 'detail'> & { chave: string })[] };
  capture: { state: Monitor['situacao']; message: string | null; finishedAt: Timestamp | null };
  /** The site's statements that have yet to succeed for delivered records. */
  followUps: number;
}

const NAMED_DISCREPANCIES = 10;

export const SITUACAO_NAMES = Object.keys(Situacao) as SituacaoName[];

/** Reads the ledger alone, so it answers while LINX and Temporal are down. */
export async function serviceStatus(
  { ledger: { db } }: Pick<Stores, 'ledger'>,
  { name, destination }: Pick<Service, 'name' | 'destination'>,
): Promise<ServiceStatus> {
  const [states, errors, monitor, paused, followUps, dismissed, discrepancies] = await Promise.all([
    Promise.all(SITUACAO_NAMES.map((state) => countAndOldest(db, name, state))),
    errorGroups(db, name),
    readMonitor(db, name),
    isPaused(db, destination),
    pendingFollowUps(db, name),
    countDismissedErrors(db, name),
    discrepanciesIn(db, name),
  ]);
  const since: ServiceStatus['since'] = {};
  for (const { state, first } of states) if (first) since[state] = first.data;
  return {
    service: name,
    destination,
    paused,
    counts: Object.fromEntries(states.map(({ state, count }) => [state, count])) as ServiceStatus['counts'],
    dismissed,
    lagMs: since.pending ? Math.max(0, Date.now() - epochOf(since.pending)) : 0,
    since,
    oldest: states.flatMap(({ first }) => first ?? []).sort((a, b) => epochOf(a.data) - epochOf(b.data))[0] ?? null,
    errors,
    discrepancies,
    capture: { state: monitor.situacao, message: monitor.mensagem, finishedAt: monitor.finished_at },
    followUps: followUps.count,
  };
}

async function countAndOldest(db: LedgerDb, acao: string, state: SituacaoName) {
  const count = await countItems(db, acao, Situacao[state]);
  return {
    state,
    count,
    first: count && state !== 'success' ? await oldestItem(db, acao, Situacao[state]) : undefined,
  };
}

async function discrepanciesIn(db: LedgerDb, acao: string): Promise<ServiceStatus['discrepancies']> {
  const count = (await countOpenDiscrepancies(db, acao)).reduce((sum, ofKind) => sum + ofKind.count, 0);
  const rows = count ? await openDiscrepancies(db, acao, NAMED_DISCREPANCIES) : [];
  return { count, first: rows.map(({ token, chave, kind, detail }) => ({ token, chave, kind, detail })) };
}
