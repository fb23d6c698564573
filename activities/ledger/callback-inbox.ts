/** Callbacks as they arrive, before they are matched to a record. */
import { timestamp } from '../platform/time';
import { digestOf } from './records';
import type { LedgerDb } from './tables';

/**
 * The `zb_filial` of a callback whose ids were not found. No POST is given it, so such a row matches nothing.
 * Its `zb_id` is a digest of its body, by which the table's index finds a repeat.
 */
const NO_IDS = '(ids not found)';

export async function insertCallback(db: LedgerDb, filial: string, id: string, body: string): Promise<void> {
  await db
    .insertInto('wosk_callback')
    .values({ zb_filial: filial, zb_id: id, body, received_at: timestamp() })
    .execute();
}

const withoutIds = (db: LedgerDb) =>
  db.selectFrom('wosk_callback').where('token', 'is', null).where('zb_filial', '=', NO_IDS);

export async function countCallbacksNotUnderstood(db: LedgerDb): Promise<number> {
  const row = await withoutIds(db).select(db.fn.countAll<number>().as('count')).executeTakeFirstOrThrow();
  return Number(row.count);
}

/** Keeps a callback whose ids were not found, unless it is a repeat or `most` such callbacks are kept already. */
export async function insertCallbackWithoutIds(db: LedgerDb, body: string, most: number): Promise<'kept' | 'full'> {
  const digest = digestOf(body);
  if (await withoutIds(db).select('id').where('zb_id', '=', digest).executeTakeFirst()) return 'kept';
  if ((await countCallbacksNotUnderstood(db)) >= most) return 'full';
  await insertCallback(db, NO_IDS, digest, body);
  return 'kept';
}
