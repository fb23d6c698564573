/** Needs a default MySQL 8 at `TEST_LEDGER_URL`, and the certificate of its authority at `TEST_LEDGER_CA`. */
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { createConnection } from 'mysql2/promise';
import { openLedger } from '../../activities/ledger/ledger';
import { isEncrypted } from '../../activities/ledger/server';
import { mysqlOptions } from '../../activities/platform/mysql';
import { SERVICES } from '../../activities/services';
import { Examination } from '../../workers/doctor/examination';
import { examineLedger } from '../../workers/doctor/ledger';
import { loadSettings } from '../../workers/setup/configuration';
import { freshLedgerUrl } from '../support/ledger';

const { TEST_LEDGER_URL, TEST_LEDGER_CA } = process.env;

test.each([
  ['db?sslmode=VERIFY_CA', 'unknown option sslmode'],
  ['db?ssl-mode=VERIFY', 'ssl-mode must be one of'],
  ['db?ssl-mode=VERIFY_CA', 'needs ssl-ca'],
  ['db?ssl-mode=REQUIRED&ssl-ca=ca.pem', 'would not use ssl-ca'],
  ['db?ssl-mode=VERIFY_IDENTITY', "needs the server's name"],
  ['db?ssl={}&ssl-mode=DISABLED', 'not both'],
  ['db?ssl-ca=no-such-file.pem', 'no-such-file.pem'],
])('%s is refused before any connection', (rest, words) =>
  expect(mysqlOptions(`mysql://wosk:p@127.0.0.1:1/${rest}`)).rejects.toThrow(words),
);

test("the driver's own TLS options are left to it", async () => {
  const uri = 'mysql://wosk:p@127.0.0.1:1/db?ssl=%7B%22rejectUnauthorized%22%3Atrue%7D';
  expect(await mysqlOptions(uri)).toEqual({ uri });
});

(TEST_LEDGER_CA ? describe : describe.skip)('on MySQL 8', () => {
  const user = `wosk_${randomUUID().slice(0, 8)}`;
  let admin, database, url, folder;
  beforeAll(async () => {
    admin = await createConnection(await mysqlOptions(TEST_LEDGER_URL));
    database = await freshLedgerUrl();
    folder = await mkdtemp(join(tmpdir(), 'wosk-ca-'));
    url = Object.assign(new URL(database.url), { username: user, password: randomUUID(), search: '' });
  });
  // The server's cache does not know a new account, as it knows none after a restart.
  beforeEach(async () => {
    await admin.query(`create user ${user} identified with caching_sha2_password by '${url.password}'`);
    await admin.query(`grant all on ${url.pathname.slice(1)}.* to ${user}`);
  });
  afterEach(() => admin.query(`drop user ${user}`));
  afterAll(() => Promise.all([admin.end(), database.drop(), rm(folder, { recursive: true })]));

  async function encrypted(query, host = url.hostname) {
    const ledger = await openLedger(Object.assign(new URL(url), { hostname: host }).href + query, { migrate: true });
    return isEncrypted(ledger.db).finally(() => ledger.close());
  }

  async function doctor(query = '') {
    const exam = new Examination(20_000, []);
    const { ledger } = await examineLedger(exam, loadSettings({ LEDGER_URL: url.href + query }, SERVICES), []);
    await ledger.close();
    return exam.findings.filter(({ level }) => level !== 'ok');
  }

  test.each(['', '?ssl-mode=required', `?ssl-ca=${TEST_LEDGER_CA}`])('%j logs in on a cold cache, over TLS', (query) =>
    expect(encrypted(query)).resolves.toBe(true),
  );

  test('a certificate of another authority, or for another name, is refused', async () => {
    const stranger = join(folder, 'stranger.pem');
    await writeFile(stranger, rootCertificates[0]);
    await expect(encrypted(`?ssl-ca=${stranger}`)).rejects.toThrow('certificate');
    const identity = `?ssl-mode=VERIFY_IDENTITY&ssl-ca=${TEST_LEDGER_CA}`;
    await expect(encrypted(identity, 'localhost')).rejects.toThrow('does not match');
  });

  test('without TLS the password is not risked, and the doctor warns while a warm cache hides that', async () => {
    await expect(encrypted('?ssl-mode=DISABLED')).rejects.toThrow('caching_sha2_password');
    await encrypted('');
    expect(await doctor('?ssl-mode=DISABLED')).toMatchObject([{ check: 'ledger TLS', level: 'warning' }]);
  });

  test.each(['innodb_flush_log_at_trx_commit', 'sync_binlog'])('the doctor fails a server with %s=0', async (name) => {
    await encrypted('');
    expect(await doctor()).toEqual([]);
    await admin.query(`set global ${name} = 0`);
    const findings = await doctor().finally(() => admin.query(`set global ${name} = 1`));
    expect(findings).toMatchObject([{ level: 'error', fix: `Set ${name}=1 on the server.` }]);
  });
});
