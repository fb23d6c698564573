import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { currentHolds } from '../../activities/delivery/hold';
import { NotMigrated, openLedger, type Ledger } from '../../activities/ledger/ledger';
import { ledgerIdentity } from '../../activities/ledger/migrations';
import { readMonitor } from '../../activities/ledger/monitor';
import { isPaused } from '../../activities/ledger/state';
import type { Service } from '../../activities/capture/service';
import { DESTINATIONS } from '../../workflows/contract';
import type { Settings } from '../../activities/platform/settings';
import { displayTime } from '../../activities/platform/time';
import { callbackNotes } from './callbacks';
import { error, ok, orOk, skipped, warning, type Examination, type Note } from './examination';
import { examineMysql } from './mysql';

export interface FoundLedger {
  /** Left open, for the other checks. */
  ledger?: Ledger;
  /** `null` where a worker would create the ledger; nothing where it could not be read. */
  id?: string | null;
}

export async function examineLedger(exam: Examination, settings: Settings, services: readonly Service[]) {
  const { LEDGER_URL } = settings;
  const found: FoundLedger = {};
  const fix = 'Check LEDGER_URL, that the server is up and reachable, and that the database exists.';
  await exam.check('ledger', fix, async () => {
    if (!LEDGER_URL) return skipped('LEDGER_URL is missing or wrong.');
    if (LEDGER_URL.startsWith('sqlite:') && !existsSync(dirname(LEDGER_URL.slice('sqlite:'.length)))) {
      return error('The folder in LEDGER_URL does not exist.', 'Create it, or correct LEDGER_URL.');
    }
    try {
      found.ledger = await openLedger(LEDGER_URL);
    } catch (thrown) {
      if (!(thrown instanceof NotMigrated)) throw thrown;
      found.id = thrown.ledgerId;
      if (found.id) return warning('The ledger is of an earlier release.', 'The first worker of this one migrates it.');
      return warning('LEDGER_URL holds no ledger of this release yet.', '"wosk start-date" or a worker creates it.');
    }
    found.id = (await ledgerIdentity(found.ledger.db)).id;
    return ok('Connected, and its tables are those of this release.');
  });
  const { ledger, id } = found;
  if (ledger && id) await exam.check('ledger state', fix, () => stateNotes(ledger, settings, services));
  if (id !== undefined && LEDGER_URL?.startsWith('mysql:')) await examineMysql(exam, LEDGER_URL, settings);
  return found;
}

async function stateNotes(ledger: Ledger, settings: Settings, services: readonly Service[]): Promise<Note[]> {
  const { db } = ledger;
  const notes = await callbackNotes({ ledger, settings }, services);
  for (const { name } of services) {
    if ((await readMonitor(db, name)).start_date) continue;
    const fix = `Unless that is meant, run: wosk start-date DATE --service ${name}`;
    notes.push(warning(`${name} has no start date, so capture takes rows of any age.`, fix));
  }
  for (const destination of DESTINATIONS) {
    if (await isPaused(db, destination)) {
      notes.push(warning(`Delivery to ${destination} is paused.`, `Run: wosk resume ${destination}`));
    }
    for (const { branch, reason, since, trialAt } of await currentHolds(db, destination)) {
      const held = branch === null ? destination : `the branch ${branch} of ${destination}`;
      const fix = `Mend the cause. The next trial is at ${displayTime(trialAt)}, or at once after: wosk resume ${destination}`;
      notes.push(warning(`Delivery to ${held} has been held since ${displayTime(since)} (${reason}).`, fix));
    }
  }
  return orOk(notes, 'Each service has a start date, and nothing is paused or held.');
}
