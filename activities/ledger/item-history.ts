import { unfinishedFollowUps } from './follow-ups';
import type { LedgerDb } from './tables';

/** An item's latest attempts and operators' actions, oldest first, and its follow-ups that have yet to succeed. */
export async function itemHistory(db: LedgerDb, token: string, most: number) {
  const ofItem = db.selectFrom('wosk_attempt').where('token', '=', token);
  const [attempts, { count }, actions, followUps] = await Promise.all([
    ofItem.selectAll().orderBy('id', 'desc').limit(most).execute(),
    ofItem.select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow(),
    db.selectFrom('wosk_audit').selectAll().where('token', '=', token).orderBy('id', 'desc').limit(most).execute(),
    unfinishedFollowUps(db, [token]),
  ]);
  return {
    attempts: attempts.reverse(),
    earlierAttempts: count - attempts.length,
    actions: actions.reverse(),
    followUps,
  };
}

export type ItemHistory = Awaited<ReturnType<typeof itemHistory>>;
