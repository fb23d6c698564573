/** Times the closing of a month, on SQLite: `npm run -s build && npx tsx test/bench/closing.ts [CUPONS]`. */
import assert from 'node:assert/strict';
import { cpus, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { writeState } from '../../activities/ledger/state';
import { addDays, today } from '../../activities/platform/days';
import { TABLE } from '../../sandbox/linx/store';
import { sampleCupom } from '../../sandbox/linx/samples';
import { painel } from '../../workers/http/painel/routes';
import { createHttpServer } from '../../workers/http/server';
import { freshContext } from '../support/context';
import { runWosk } from '../support/wosk';

const CUPONS = Number(process.argv[2] ?? 1_500_000);
const [BRANCHES, DAYS] = [120, 30];
/** Of each kind of fault. */
const FAULTS = 20;
const [since, until] = [addDays(today(), -DAYS), addDays(today(), -1)];

/** Cupom `n` is number `n / 120 + 1` of branch `n % 120 + 1`. Branches take turns, as they do in a real day. */
const CUPOM = {
  filial: `printf('01SD%04d', n % ${BRANCHES} + 1)`,
  doc: `printf('%06d', n / ${BRANCHES} + 1)`,
  day: `date('${since}', (n / ${BRANCHES} * ${BRANCHES} * ${DAYS} / ${CUPONS}) || ' days')`,
  amount: `printf('%.2f', (n * 7919 % 90000 + 1000) / 100.0)`,
};
const isFault = (kind) => `(n + ${kind * 9973}) % ${Math.floor(CUPONS / FAULTS) + 1} = 0`;
const [GAP, REFUSED, CHANGED, LACKING] = [1, 2, 3, 4].map(isFault);
const literal = (value) =>
  value === null || value === undefined ? 'null' : `'${String(value).replaceAll("'", "''")}'`;

function fill(db, table, columns, where) {
  const numbers = `with recursive numbers(n) as (select 0 union all select n + 1 from numbers where n + 1 < ${CUPONS})`;
  const insert = `insert into ${table} (${Object.keys(columns)}) select ${Object.values(columns)} from numbers`;
  return sql.raw(`${numbers} ${insert} where ${where}`).execute(db);
}

async function seed({ linx, ledger }) {
  const { filial, doc, day, amount } = CUPOM;
  const sample = Object.entries(sampleCupom({ doc: '1' }).header).map(([name, value]) => [name, literal(value)]);
  const header = { LQ_FILIAL: filial, LQ_DOC: doc, LQ_EMISSAO: `${day} || ' 00:00:00.000'`, CAPTURADO_ISNAPP: 1 };
  const changed = { LQ_VLRTOT: `${amount} + iif(${CHANGED}, 10, 0)` };
  await fill(linx.db, TABLE.header, { ...Object.fromEntries(sample), ...header, ...changed }, `not ${GAP}`);
  const key = { FILIAL: filial, DOC: doc, SERIE: `'001'`, CLIENTE: `''`, LOJA: `'01'` };
  await fill(linx.db, TABLE.cupomIntegrado, key, `not (${GAP} or ${REFUSED} or ${LACKING})`);

  const [chave, time] = [`${filial} || '-' || ${doc} || '-001--01'`, `${day} || ' 15:00:00.000'`];
  // prettier-ignore
  const item = {
    token: `printf('00000000-0000-7000-8000-%012d', n)`, acao: `'ProtheusCupomFiscal'`, chave, search: chave,
    partes: `json_array(${Object.values(key)})`, situacao: `iif(${REFUSED}, 4, 2)`, cause: `iif(${REFUSED}, 'rejected', null)`,
    data_adicionado: time, data: time, digest: `'digest'`, version: 1, failures: 0, released: 0, forced: 0, branch: filial,
    document: doc, day, amount, sent_day: day, sent_amount: amount, sent_digest: `iif(${CHANGED}, 'another', null)`,
  };
  await fill(ledger.db, 'wosk_queue', item, `not ${GAP}`);
  await writeState(ledger.db, 'receipts/ProtheusCupomFiscal', true);
  for (const { db } of [linx, ledger]) await sql`pragma wal_checkpoint(truncate)`.execute(db);
}

/** Has the command print its CPU time, which tells more than the clock on a busy machine. */
const TELL_CPU = `--import=data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.cpuUsage())))`;

async function timed(name, work) {
  const [start, usage] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = result?.stderr ? JSON.parse(result.stderr) : process.cpuUsage(usage);
  const seconds = (ms) => (ms / 1000).toFixed(2).padStart(7);
  console.log(`${name.padEnd(48)} ${seconds(performance.now() - start)} s ${seconds((user + system) / 1000)} s of CPU`);
  return result;
}

async function measure(context, origin) {
  const page = async (query) => {
    const reply = await fetch(`${origin}/painel/fechamento?${query}`, { headers: { authorization: 'Bearer secret' } });
    assert.equal(reply.status, 200);
    return reply.text();
  };
  const month = `de=${since}&ate=${until}`;
  assert.match(await timed('The page of the month, never checked before', () => page(month)), /Conferindo agora/);
  await timed('  until its check in the background has ended', async () => {
    while ((await page(month)).includes('Conferindo agora')) await sleep(1000);
  });
  assert.match(await timed('The page of the month, from stored days', () => page(month)), /não fecham/);
  await timed("The page of one branch's month, checked afresh", () => page(`${month}&filial=01SD0007`));
  await timed("The page of one branch's day, checked afresh", () => page(`de=${until}&ate=${until}&filial=01SD0007`));

  const args = ['closing', '--since', since, '--until', until, '--json'];
  const { status, stdout, stderr } = await timed('wosk closing, for the month', () =>
    runWosk(args, { ...context.env, NODE_OPTIONS: TELL_CPU }),
  );
  assert.equal(status, 2, stderr);
  const { total, days } = JSON.parse(stdout);
  const found = {};
  for (const { kind } of days.flatMap(({ findings }) => findings)) found[kind] = (found[kind] ?? 0) + 1;
  console.log(`${total.linx.count} cupons of R$ ${total.linx.total} in LINX. Found:`, found);
  assert.equal(total.linx.count, CUPONS - FAULTS);
  assert.deepEqual([found['undelivered'], found['changed'], found['not in Protheus']], [FAULTS, FAULTS, FAULTS]);
}

async function main() {
  console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
  const context = await freshContext({ OPERATOR_TOKEN: 'secret' });
  const app = await createHttpServer({
    ...context,
    plugins: [painel({ ...context, allServices: context.services }, 'default', () => undefined)],
  });
  try {
    await timed(`Seeding ${CUPONS} cupons of ${BRANCHES} branches`, () => seed(context));
    await measure(context, await app.listen({ host: '127.0.0.1', port: 0 }));
    console.log(`Load average over the last minute: ${loadavg()[0].toFixed(1)}`);
  } finally {
    await app.close().then(context.drop);
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
