import { BEHIND, type Behind } from './claim-count';
import { NO_STREAKS, streaksName, type Streaks } from './holds';
import { pausedName, readStates } from './state';
import type { LedgerDb } from './tables';

/** What may be sent to Protheus now: nothing while it is paused or the ledger is behind, else what the holds allow. */
export async function readGate(db: LedgerDb): Promise<Streaks | 'closed'> {
  const [paused, behind, streaks = NO_STREAKS] = await readStates<[boolean, Behind, Streaks]>(db, [
    pausedName('protheus'),
    BEHIND,
    streaksName('protheus'),
  ]);
  return paused || behind ? 'closed' : streaks;
}
