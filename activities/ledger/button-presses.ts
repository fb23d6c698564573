/** What each press of a panel's button did, so that a double click or a reload shows it, and does not do it again. */
import { timestamp } from '../platform/time';
import { readState, writeState } from './state';
import { dropExpired, type Expiring } from './state-groups';
import type { LedgerDb } from './tables';

/** It has no outcome while its work goes on. */
export interface Press<T> extends Expiring {
  outcome?: T;
}

const PREFIX = 'press/';
const KEPT_MS = 3_600_000;

const pressOf = <T>(outcome?: T): Press<T> => ({ outcome, validUntil: timestamp(Date.now() + KEPT_MS) });

/** Runs `work` unless an earlier press with this id has, on any worker. One that fails can be pressed again. */
export async function runOnce<T>(db: LedgerDb, id: string, work: () => Promise<T>): Promise<void> {
  await dropExpired(db, PREFIX);
  const row = { name: PREFIX + id, value: JSON.stringify(pressOf()) };
  const inserted = await db.insertInto('wosk_state').ignore().values(row).executeTakeFirstOrThrow();
  if (!inserted.numInsertedOrUpdatedRows) return;
  try {
    await writeState(db, row.name, pressOf(await work()));
  } catch (error) {
    await db.deleteFrom('wosk_state').where('name', '=', row.name).execute();
    throw error;
  }
}

export const readPress = <T>(db: LedgerDb, id: string): Promise<Press<T> | undefined> => readState(db, PREFIX + id);
