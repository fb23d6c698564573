import { sql } from 'kysely';
import { v7 as uuid } from 'uuid';
import { Situacao, type Posted } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { appendAttempts, attemptRow, type Bodies } from '../ledger/history';
import { pendingColumns, updateItems, verdictColumns, type Changes } from '../ledger/items';
import { isPaused } from '../ledger/state';
import type { Item, LedgerDb } from '../ledger/tables';
import { chunks } from '../platform/lists';
import type { Settings } from '../platform/settings';
import { backoff, timestamp } from '../platform/time';

/** An item that one sender holds, as it was just before the claim. */
export interface Claim extends Pick<Item, 'token' | 'conteudo' | 'version' | 'doubt' | 'failures' | 'due_at'> {
  attempt: string;
  /** After this the request could outlast the claim, so it is not started. */
  startBy: number;
}

/** Without `sent`, the claim is handed back unused. */
export interface Result {
  claim: Claim;
  sent?: Posted & Bodies & { mayLandLater: boolean };
}

const leaseMs = (settings: Settings): number => settings.ILLI_TIMEOUT + settings.CLAIM_MARGIN;

export async function nextDue(db: LedgerDb, acao: string): Promise<string | undefined> {
  const query = db.selectFrom('wosk_queue').select('due_at').where('acao', '=', acao).where('due_at', 'is not', null);
  return (await query.orderBy('due_at').limit(1).executeTakeFirst())?.due_at ?? undefined;
}

/**
 * Claims items that are due: pending, past their backoff, or left behind by a sender that died.
 * The `likeliest` to get an answer are the newest that never failed, else those that failed least.
 */
export function claimDue(
  { ledger, settings }: Stores,
  acao: string,
  count: number,
  pick: 'oldest' | 'likeliest' = 'oldest',
): Promise<Claim[] | 'paused'> {
  return ledger.transaction(async (tx) => {
    if (await isPaused(tx, 'illi')) return 'paused';
    const now = Date.now();
    const due = tx
      .selectFrom('wosk_queue')
      .select(['token', 'conteudo', 'version', 'doubt', 'failures', 'due_at', 'situacao'])
      .where('acao', '=', acao)
      .where('due_at', '<=', timestamp(now))
      .limit(count);
    const take = (query: typeof due) => ledger.locking(query).execute();
    let items = await take(
      pick === 'oldest' ? due.orderBy('due_at') : due.where('failures', '=', 0).orderBy('due_at', 'desc'),
    );
    if (!items.length && pick === 'likeliest') items = await take(due.orderBy('failures').orderBy('due_at'));
    if (!items.length) return [];
    const attempt = uuid();
    const expiry = timestamp(now + leaseMs(settings));
    const tokens = items.map(({ token }) => token);
    await tx
      .updateTable('wosk_queue')
      .set({
        situacao: Situacao.sending,
        cause: null,
        attempt,
        expires_at: expiry,
        due_at: expiry,
        data: timestamp(now),
      })
      .set('doubt', sql`coalesce(doubt, version)`)
      .where('token', 'in', tokens)
      .execute();
    const startBy = now + settings.CLAIM_MARGIN * 0.9;
    // A delivered item is due only for the resend that ends its doubt.
    return items.map((item) => ({
      ...item,
      doubt: item.situacao === Situacao.success ? null : item.doubt,
      attempt,
      startBy,
    }));
  });
}

type Current = Pick<Item, 'situacao' | 'attempt' | 'version'>;

/** What a result does to its item, which may have a newer version or another sender by now. */
export function settlement({ claim, sent }: Result, item: Current, settings: Settings, now: number): Changes {
  const pending = pendingColumns(timestamp(now));
  if (item.attempt !== claim.attempt) {
    // The claim ran out and went to another sender. An old version may have landed over that sender's newer one.
    if (!sent || item.version === claim.version) return {};
    return { version: item.version + 1, ...(item.situacao === Situacao.sending ? {} : pending) };
  }
  if (!sent) {
    // It keeps its place in the line, and one that had failed still says so.
    const back = { doubt: claim.doubt, due_at: claim.due_at };
    const failed = claim.failures > 0 && item.version === claim.version;
    return failed ? { ...back, situacao: Situacao.error, cause: 'unreachable' } : { ...pending, ...back };
  }

  const doubt = claim.doubt ?? (sent.mayLandLater ? claim.version : null);
  if (item.version !== claim.version) return { ...pending, doubt };

  const verdict = verdictColumns(sent.verdict);
  const settled = { ...verdict, retorno: sent.reply, tempo: sent.durationMs, data: timestamp(now), doubt, failures: 0 };
  if (verdict.cause === 'unreachable') {
    const failures = claim.failures + 1;
    return {
      ...settled,
      failures,
      due_at: timestamp(now + backoff(failures, settings.RETRY_FIRST, settings.RETRY_MOST)),
    };
  }
  // An older version went unanswered, so ILLI may still apply it. The newest goes once more, after it has had time to.
  const again = verdict.situacao === Situacao.success && doubt !== null && doubt < claim.version;
  return { ...settled, due_at: again ? timestamp(now + leaseMs(settings)) : null };
}

/** Stores a batch of results and their attempts in one transaction. */
export function settle({ ledger, settings }: Stores, results: readonly Result[]): Promise<void> {
  return ledger.transaction(async (tx) => {
    const current = new Map<string, Current>();
    for (const chunk of chunks(results, 500)) {
      const tokens = chunk.map(({ claim }) => claim.token);
      const query = tx.selectFrom('wosk_queue').select(['token', 'situacao', 'attempt', 'version']);
      for (const item of await ledger.locking(query.where('token', 'in', tokens)).execute()) {
        current.set(item.token, item);
      }
    }
    const now = Date.now();
    const updates = results.flatMap((result) => {
      const item = current.get(result.claim.token);
      const changes = item ? settlement(result, item, settings, now) : {};
      return Object.keys(changes).length ? [[result.claim.token, changes] as const] : [];
    });
    await updateItems(tx, updates);
    const attempts = results.flatMap(({ claim, sent }) =>
      sent?.request ? attemptRow(claim.token, 'post', sent, sent) : [],
    );
    await appendAttempts(tx, attempts);
  });
}
