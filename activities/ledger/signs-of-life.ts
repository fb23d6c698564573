/** What each running worker says of itself, so that any reader of the ledger can tell when one is missing. */
import { writeState } from './state';
import { dropExpired, readGroup, type Expiring } from './state-groups';
import type { LedgerDb } from './tables';

export interface SignOfLife extends Expiring {
  /** Rises with the time at which the worker started. */
  id: string;
  roles: readonly string[];
  services: readonly string[];
  reachesTemporal: boolean;
  /** The services whose capture Schedule it last saw paused. */
  pausedCaptures: readonly string[];
  /** It has `ALERT_WEBHOOK_URL`. */
  canAlert: boolean;
}

const PREFIX = 'worker/';

export const writeSignOfLife = (db: LedgerDb, sign: SignOfLife): Promise<void> =>
  writeState(db, PREFIX + sign.id, sign);

/** The workers that are running, the one that started first at the head. */
export const runningWorkers = (db: LedgerDb): Promise<SignOfLife[]> => readGroup<SignOfLife>(db, PREFIX);

/** Removes a stopping worker's sign, and those that killed workers left. */
export async function removeSignOfLife(db: LedgerDb, id: string): Promise<void> {
  await db.deleteFrom('wosk_state').where('name', '=', `${PREFIX}${id}`).execute();
  await dropExpired(db, PREFIX);
}
