/** What only a ledger on MySQL or MariaDB can have wrong. */
import { connectToMysql } from '../../activities/ledger/ledger';
import { isEncrypted, isMysql8OrLater, serverTime, unflushedCommitSettings } from '../../activities/ledger/server';
import type { LedgerDb } from '../../activities/ledger/tables';
import { LOOPBACK } from '../../activities/mail/smtp';
import { sslModeOf } from '../../activities/platform/mysql';
import type { Settings } from '../../activities/platform/settings';
import { epochOf } from '../../activities/platform/time';
import { error, ok, orOk, warning, type Examination, type Note } from './examination';

const VERIFY =
  "Add ?ssl-ca=FILE to LEDGER_URL, with the certificate of the server's authority (ca.pem in its data folder).";

/** Needs no tables, so that the server is judged before the first worker starts. */
export async function examineMysql(exam: Examination, url: string, settings: Settings): Promise<void> {
  const check = (name: string, work: (db: LedgerDb) => Promise<Note | Note[]>) =>
    exam.check(name, 'Run the doctor again.', async () => {
      const ledger = await connectToMysql(url);
      return work(ledger.db).finally(() => ledger.close());
    });
  await check('ledger durability', durabilityNotes);
  await check('ledger TLS', (db) => tlsNote(db, new URL(url)));
  await check('ledger clock', (db) => clockNote(db, settings));
}

async function durabilityNotes(db: LedgerDb): Promise<Note[]> {
  const notes = (await unflushedCommitSettings(db)).map((name) =>
    error(
      `${name} is not 1, so a power cut can undo the claim of a cupom that was posted, and it would be posted twice.`,
      `Set ${name}=1 on the server.`,
    ),
  );
  return orOk(notes, 'The server flushes each commit.');
}

async function tlsNote(db: LedgerDb, url: URL): Promise<Note> {
  if (url.searchParams.has('socketPath')) return ok('The connection is a Unix socket.');
  const local = LOOPBACK.test(url.hostname);
  if (await isEncrypted(db)) {
    const mode = sslModeOf(url);
    if (local || (mode !== 'PREFERRED' && mode !== 'REQUIRED')) return ok('The connection is encrypted.');
    return warning('Any certificate is accepted, so a host that poses as the server would get the password.', VERIFY);
  }
  const turnOn = 'Turn TLS on at the server, and take ssl-mode=DISABLED out of LEDGER_URL.';
  if (!local) {
    return warning("The connection is not encrypted, so customers' data crosses the network as text.", turnOn);
  }
  const hasKey = ['serverPublicKey', 'allowPublicKeyRetrieval'].some((option) => url.searchParams.has(option));
  if (hasKey || !(await isMysql8OrLater(db))) return ok('The connection is not encrypted, and stays on this host.');
  return warning('Without TLS, a default MySQL 8 account can log in only until the server restarts.', turnOn);
}

/** Claims expire by the workers' own clocks. The server's is the one that every host can be compared with. */
async function clockNote(db: LedgerDb, { CLAIM_MARGIN }: Settings): Promise<Note> {
  const before = Date.now();
  const server = epochOf(await serverTime(db));
  const skew = Math.max(0, before - server, server - Date.now());
  if (skew <= CLAIM_MARGIN / 4) return ok('It agrees with this host.');
  const message = `MySQL and this host are ${(skew / 1000).toFixed(1)} s apart. Workers that disagree expire claims early.`;
  return warning(message, 'Put MySQL and every worker on NTP.');
}
