import type { Item, LedgerDb } from './tables';

/** How many of an item's POSTs before its last one were refused, by their reply or by a callback. */
export async function earlierRefusals(db: LedgerDb, { token, attempt }: Pick<Item, 'token' | 'attempt'>) {
  const { count } = await db
    .selectFrom('wosk_attempt')
    .select((eb) => eb.fn.count<number>('attempt').distinct().as('count'))
    .where('token', '=', token)
    .where('cause', '=', 'rejected')
    .where('attempt', '<>', attempt ?? '')
    .executeTakeFirstOrThrow();
  return count;
}
