import { cut } from '../platform/text';
import { timestamp } from '../platform/time';
import type { FollowUp, LedgerDb } from './tables';

/** One with no statement to run is recorded as done. */
export async function registerFollowUps(tx: LedgerDb, all: readonly { token: string; name: string; runs: boolean }[]) {
  const now = timestamp();
  const rows = all.map(({ token, name, runs }) => ({ token, name, due_at: runs ? now : null, failures: 0 }));
  if (rows.length) await tx.replaceInto('wosk_follow_up').values(rows).execute();
}

const unfinished = (db: LedgerDb) => db.selectFrom('wosk_follow_up').where('due_at', 'is not', null);

export function unfinishedFollowUps(db: LedgerDb, tokens: readonly string[]): Promise<FollowUp[]> {
  return unfinished(db).selectAll().where('token', 'in', tokens).execute();
}

/** The items that have a follow-up left. */
export async function tokensWithFollowUps(db: LedgerDb): Promise<string[]> {
  return (await unfinished(db).select('token').distinct().execute()).map(({ token }) => token);
}

/** Without a `failure` it is done. One that a new success has registered again since it was read stays due. */
export async function storeFollowUpResult(db: LedgerDb, { token, name, due_at, failures }: FollowUp, failure?: string) {
  const result = failure ? { failures: failures + 1, message: cut(failure, 2000) } : { due_at: null, message: null };
  await db
    .updateTable('wosk_follow_up')
    .set(result)
    .where((eb) => eb.and({ token, name, due_at }))
    .execute();
}
