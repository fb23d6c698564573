import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { sql } from 'kysely';
import { itemPages, knownItems, newItem, updateItems, withItem, getItem } from '../../activities/ledger/items';
import { openLedger } from '../../activities/ledger/ledger';
import { ledgerIdentity } from '../../activities/ledger/migrations';
import { readState, writeState } from '../../activities/ledger/state';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { range } from '../capture/rig';
import { freshLedgerUrl } from '../support/ledger';

const TIME = '2026-01-02 08:00:00.000';
const engines = [['SQLite', ''], ...(process.env.TEST_LEDGER_URL ? [['MySQL', process.env.TEST_LEDGER_URL]] : [])];

test('a new SQLite ledger waits for a process that is in the middle of creating it', async () => {
  const { url, drop } = await freshLedgerUrl('');
  const holder = new Worker(
    `const { workerData: [driver, file], parentPort } = require('node:worker_threads');
     const database = new (require(driver))(file).exec('begin immediate');
     parentPort.postMessage('locked');
     setTimeout(() => database.close(), 500);`,
    { eval: true, workerData: [require.resolve('better-sqlite3'), url.slice('sqlite:'.length)] },
  );
  await once(holder, 'message');
  const ended = once(holder, 'exit');
  const ledger = await openLedger(url, { migrate: true });
  expect((await sql`pragma journal_mode`.execute(ledger.db)).rows).toEqual([{ journal_mode: 'wal' }]);
  await Promise.all([ended, ledger.close()]).then(drop);
});

describe.each(engines)('%s', (_, server) => {
  let fresh;
  let ledger;
  let db;
  beforeEach(async () => {
    fresh = await freshLedgerUrl(server);
    ledger = await openLedger(fresh.url, { migrate: true });
    ({ db } = ledger);
  });
  afterEach(() => ledger.close().then(fresh.drop));

  const item = (parts, changes = {}, acao = 'A') => ({
    ...newItem(acao, { parts, stamp: null, content: '{}', digest: 'd', terms: [] }, TIME),
    ...changes,
  });
  const insert = async (...items) => (await db.insertInto('wosk_queue').values(items).execute(), items);
  const run = (statement) => sql.raw(statement).execute(db);
  const reopen = () => openLedger(fresh.url, { migrate: true }).then((opened) => opened.close());

  describe('migration', () => {
    test('processes that open new ledgers at the same instant agree on one identity for each', async () => {
      const ledgers = await Promise.all(range(server ? 2 : 8).map(() => freshLedgerUrl(server)));
      const script = join(__dirname, 'open-at-once.cjs');
      const args = [script, `${Date.now() + 2000}`, ...ledgers.map(({ url }) => url)];
      const outputs = await Promise.all(range(4).map(() => promisify(execFile)(process.execPath, args))).finally(() =>
        Promise.all(ledgers.map(({ drop }) => drop())),
      );
      expect(new Set(outputs.map(({ stdout }) => stdout)).size).toBe(1);
      expect(new Set(outputs[0].stdout.trim().split('\n')).size).toBe(ledgers.length);
    });

    test('opening again keeps the rows and the identity', async () => {
      const [[{ token }], identity] = [await insert(item(['1'])), await ledgerIdentity(db)];
      await reopen();
      expect([(await getItem(db, token)).chave, await ledgerIdentity(db)]).toEqual(['1', identity]);
    });

    test('one that was cut short is finished, but only by a worker', async () => {
      await run('drop table wosk_audit');
      await run("delete from wosk_state where name = 'schema'");
      await expect(openLedger(fresh.url)).rejects.toThrow('holds no ledger of this release');
      await reopen();
      expect(await db.selectFrom('wosk_audit').selectAll().execute()).toEqual([]);
    });

    test("another program's wosk_queue is refused and left as it was", async () => {
      for (const table of ['wosk_state', 'wosk_queue', 'wosk_monitor']) await run(`drop table ${table}`);
      await run('create table wosk_queue (id int)');
      await expect(reopen()).rejects.toThrow('has a wosk_queue that wosk did not create');
      await expect(run('select * from wosk_state')).rejects.toMatchObject({
        message: expect.stringContaining('wosk_state'),
      });
    });

    test('a newer schema is refused', async () => {
      await writeState(db, 'schema', (await readState(db, 'schema')) + 1);
      await expect(reopen()).rejects.toThrow('migrated by a newer release');
    });
  });

  test('keys that differ in case, accent, zeros, parts or service are different items', async () => {
    const keys = [
      ['jose'],
      ['JOSE'],
      ['josé'],
      [' jose'],
      ['1'],
      ['01'],
      ['a-b', 'c'],
      ['a', 'b-c'],
      ['😀'],
      ['😁'],
      ["\\'?"],
    ];
    const items = await insert(...keys.map((parts) => item(parts)), item(['jose'], {}, 'B'));
    for (const [i, parts] of keys.entries()) {
      expect((await knownItems(db, 'A', [parts])).get(JSON.stringify(parts)).token).toBe(items[i].token);
      expect((await knownItems(db, 'A', [parts])).size).toBe(parts.length);
    }
    await expect(insert(item(['jose']))).rejects.toMatchObject({ message: expect.stringMatching(/unique|duplicate/i) });
  });

  test('chave ignores trailing spaces, and a part keeps them', async () => {
    const [bare, padded] = await insert(item(['a']), item(['a ']));
    expect(await db.selectFrom('wosk_queue').select('token').where('chave', '=', 'a  ').execute()).toHaveLength(2);
    const known = await knownItems(db, 'A', [['a']]);
    expect([known.get('["a"]').token, known.get('["a "]').token]).toEqual([bare.token, padded.token]);
  });

  test.each(['000', '100', '007'])('a time that ends in .%s comes back as it was written', async (ms) => {
    const time = `2017-10-15 00:00:00.${ms}`;
    const [{ token }] = await insert(item(['1'], { data: time }));
    await updateItems(db, [
      [token, { due_at: time }],
      ['other', { due_at: null }],
    ]);
    expect(await getItem(db, token)).toMatchObject({ data: time, due_at: time, expires_at: null });
  });

  test('megabytes of any text, as in a cupom of 500 items, come back whole', async () => {
    const conteudo = JSON.stringify(range(500).map(() => "ação 😀 \\ ' ? \0 ".repeat(200)));
    const [{ token }] = await insert(item(['1'], { conteudo }));
    expect((await getItem(db, token)).conteudo === conteudo).toBe(true);
  });

  test("the specification's report query runs unchanged", async () => {
    const failed = (key, data) => item([key], { situacao: 4, mensagem: `erro ${key}`, data }, protheusCupomFiscal.name);
    const [, older] = await insert(
      failed('2', TIME),
      failed('1', '2026-01-01 08:00:00.000'),
      item(['3'], { situacao: 4 }),
    );
    const database = server ? new URL(fresh.url).pathname.slice(1) : 'main';
    const { rows } = await run(
      "SELECT `token`, `acao`, `chave`, `data_adicionado`, `data`, `mensagem` AS 'ERRO' " +
        `FROM \`${database}\`.\`wosk_queue\` ` +
        "WHERE `acao` = 'ProtheusCupomFiscal' AND `situacao` = 4 ORDER BY `data` ASC",
    );
    const { token, acao, chave, data_adicionado, data } = older;
    expect(rows).toMatchObject([{ token, acao, chave, data_adicionado, data, ERRO: 'erro 1' }, { chave: '2' }]);
  });

  test('a batch gives each item its own changes, and leaves its other columns', async () => {
    const items = await insert(...range(3).map((n) => item([`${n}`], { mensagem: 'antes' })));
    const changes = [{ mensagem: null, tempo: 5 }, { situacao: 2 }, { mensagem: 'depois', situacao: 4 }];
    await updateItems(
      db,
      items.map(({ token }, i) => [token, changes[i]]),
    );
    for (const [i, before] of items.entries())
      expect(await getItem(db, before.token)).toMatchObject({ ...before, tempo: null, ...changes[i] });
  });

  test.each([1, 3, 4, 50])('pages of %i meet each item once, through ties and changes under way', async (size) => {
    const at = (n) => `2026-01-0${1 + (n % 3)} 00:00:00.000`;
    const items = await insert(...range(12).map((n) => item([`${n}`], { data: at(n) })));
    const met = [];
    for await (const page of itemPages(db, { acao: 'A', situacao: 0, until: at(2) }, ['chave'], size)) {
      met.push(...page);
      await updateItems(db, [[page[0].token, { data: '2027-01-01 00:00:00.000' }]]);
    }
    const expected = items.map(({ token, data, chave }) => ({ token, data, chave }));
    expect(met).toEqual(expected.sort((a, b) => a.data.localeCompare(b.data)));
  });

  test('transactions that lock in opposite orders all commit, and lose no update', async () => {
    const tokens = (await insert(item(['1']), item(['2']))).map(({ token }) => token);
    const cross = ([first, second]) =>
      withItem(ledger, first, async (tx, one) => {
        const both = [one, await getItem(tx, second, ledger)];
        await updateItems(
          tx,
          both.map(({ token, version }) => [token, { version: version + 1 }]),
        );
      });
    await Promise.all(range(8).map((n) => cross(n % 2 ? tokens : tokens.toReversed())));
    for (const token of tokens) expect((await getItem(db, token)).version).toBe(9);
  });
});
