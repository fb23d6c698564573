import { Situacao, type Destination } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { readMonitor } from '../ledger/monitor';
import { isPaused } from '../ledger/state';
import type { Item, LedgerDb, Monitor } from '../ledger/tables';
import type { Service } from '../capture/service';
import { epochOf, type Timestamp } from '../platform/time';
import { errorGroups, type CauseGroup } from './error-groups';

export type SituacaoName = keyof typeof Situacao;
export type OpenItem = Pick<Item, 'token' | 'chave' | 'situacao' | 'data'>;

export interface ServiceStatus {
  service: string;
  destination: Destination;
  paused: boolean;
  counts: Record<SituacaoName, number>;
  /** How long the oldest pending item has waited for its turn. Zero if there is none. */
  lagMs: number;
  /** Since when the oldest item of each situação but success has been in it. */
  since: Partial<Record<SituacaoName, Timestamp>>;
  /** The undelivered item that has stood still the longest. */
  oldest: OpenItem | null;
  errors: CauseGroup[];
  capture: { state: Monitor['situacao']; message: string | null; finishedAt: Timestamp | null };
  /** The site's statements that have yet to succeed for delivered cupons. */
  followUps: number;
}

export const SITUACAO_NAMES = Object.keys(Situacao) as SituacaoName[];

/** Reads the ledger alone, so it answers while LINX and Temporal are down. */
export async function serviceStatus(
  { ledger: { db } }: Pick<Stores, 'ledger'>,
  { name, destination }: Pick<Service, 'name' | 'destination'>,
): Promise<ServiceStatus> {
  const [states, errors, monitor, paused, followUps] = await Promise.all([
    Promise.all(SITUACAO_NAMES.map((state) => standing(db, name, state))),
    errorGroups(db, name),
    readMonitor(db, name),
    isPaused(db, destination),
    destination === 'protheus' ? pendingFollowUps(db) : 0,
  ]);
  const since: ServiceStatus['since'] = {};
  for (const { state, first } of states) if (first) since[state] = first.data;
  return {
    service: name,
    destination,
    paused,
    counts: Object.fromEntries(states.map(({ state, count }) => [state, count])) as ServiceStatus['counts'],
    lagMs: since.pending ? Math.max(0, Date.now() - epochOf(since.pending)) : 0,
    since,
    oldest: states.flatMap(({ first }) => first ?? []).sort((a, b) => epochOf(a.data) - epochOf(b.data))[0] ?? null,
    errors,
    capture: { state: monitor.situacao, message: monitor.mensagem, finishedAt: monitor.finished_at },
    followUps,
  };
}

/** One range of the state index: counting it is quicker than grouping the whole. */
async function standing(db: LedgerDb, acao: string, state: SituacaoName) {
  const items = db.selectFrom('wosk_queue').where('acao', '=', acao).where('situacao', '=', Situacao[state]);
  const { count } = await items.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow();
  const first = items.select(['token', 'chave', 'situacao', 'data']).orderBy('data').limit(1);
  return { state, count, first: count && state !== 'success' ? await first.executeTakeFirst() : undefined };
}

async function pendingFollowUps(db: LedgerDb): Promise<number> {
  const pending = db.selectFrom('wosk_follow_up').where('due_at', 'is not', null);
  return (await pending.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
}
