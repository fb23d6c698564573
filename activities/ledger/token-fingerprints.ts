/** Lets any process find, in a callback, an OAuth2 token that another one fetched. The token itself is never stored. */
import { v7 as uuid } from 'uuid';
import type { Fingerprint } from '../platform/secrets';
import { timestamp } from '../platform/time';
import { writeState } from './state';
import type { LedgerDb } from './tables';

/** Each token has a row of its own, so that processes need no lock. The rows sort by the time at which they may go. */
const PREFIX = 'token-fingerprints/';
const AFTER_ALL = `${PREFIX}~`;

export async function saveTokenFingerprints(db: LedgerDb, fingerprints: Fingerprint[], until: number): Promise<void> {
  await writeState(db, `${PREFIX}${timestamp(until)}/${uuid()}`, fingerprints);
  await db.deleteFrom('wosk_state').where('name', '>', PREFIX).where('name', '<', `${PREFIX}${timestamp()}`).execute();
}

export async function tokenFingerprints(db: LedgerDb): Promise<Fingerprint[]> {
  const query = db.selectFrom('wosk_state').select('value').where('name', '>', PREFIX).where('name', '<', AFTER_ALL);
  return (await query.execute()).flatMap(({ value }) => JSON.parse(value) as Fingerprint[]);
}
