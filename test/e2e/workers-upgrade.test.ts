/** The last release runs first, and is killed in the middle of its work. This build then takes over what it left. */
import { sql } from 'kysely';
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons, markClienteIntegrado, markCupomIntegrado } from '../../sandbox/linx/store';
import { hasRelease, NO_RELEASE, RELEASE, releasedWosk } from '../support/release';
import { eventsOf, rests, statusOf, textOf } from '../support/runs';
import { startBlackBox } from '../support/stack';
import { backUp } from '../support/stores';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

const error = (cause) => ({ situacao: 4, cause });
/** Each cupom's number says where the release leaves it. */
const LEFT = {
  done: { situacao: 2 },
  cliente: { situacao: 3 },
  troca: { situacao: 3 },
  callback: { situacao: 5 },
  lines: error('incomplete'),
  unknown: error('outcome unknown'),
  rejected: error('rejected'),
  invalid: error('invalid'),
  cycle1: error('cycle'),
  cycle2: error('cycle'),
  duplicate: error('duplicate'),
  sending: { situacao: 1 },
  answered: { situacao: 1 },
  busy: error('unreachable'),
  pending: { situacao: 0 },
  released: {},
};
const ANSWERS = {
  callback: { kind: 'callback', when: 'held' },
  unknown: { kind: 'drop', commit: true },
  rejected: { kind: 'reject', message: 'Produto 6104101 bloqueado' },
  sending: { kind: 'hang', commit: true },
  busy: { kind: 'raw', status: 503 },
};
const [DELIVERED, REJECTED, PENDING] = [1, 2, 3].map((n) => sampleCliente(n));
const { header: lateHeader, ...lateLines } = sampleCupom({ doc: 'lines' });

let stack, left;
const postsByCupom = () => Object.fromEntries(Object.keys(LEFT).map((doc) => [doc, stack.protheus.postsOf(doc)]));

async function leaveWorkUnfinished(release) {
  const wosk = (...args) => runWosk(args, stack.env, release);
  const leaves = async (...docs) => {
    for (const doc of docs) await stack.cupomReaches(doc, LEFT[doc]);
  };
  let answer;
  const answers = { ...ANSWERS, answered: new Promise((resolve) => (answer = resolve)) };
  stack.protheus.script(({ body }) => answers[body?.LQ_DOC]);
  stack.illi.script(({ key }) => (key === REJECTED.CODIGO_CLIENTE ? ANSWERS.rejected : undefined));
  const worker = await stack.startWorker([], { PROTHEUS_TIMEOUT: '10m' }, release);

  await insertClientes(stack.linx, [DELIVERED, REJECTED]);
  await stack.sell({ doc: 'done' });
  await leaves('done');
  await markCupomIntegrado(stack.linx, { doc: 'done' });
  await insertCupons(stack.linx, [{ header: lateHeader }]);
  await stack.sell(
    ...['callback', 'unknown', 'rejected'].map((doc) => ({ doc })),
    { doc: 'cliente', cliente: '777' },
    { doc: 'released', cliente: '888' },
    { doc: 'troca', troca: { origins: [{ doc: 'cliente' }] } },
    { doc: 'cycle1', troca: { origins: [{ doc: 'cycle2' }] } },
    { doc: 'cycle2', troca: { origins: [{ doc: 'cycle1' }] } },
    { doc: 'invalid', header: { LQ_FRETE: 'grátis' } },
    { doc: 'duplicate', header: { LQ_KEYNFCE: sampleCupom({ doc: 'done' }).header.LQ_KEYNFCE } },
  );
  await leaves(
    'cliente',
    'troca',
    'callback',
    'lines',
    'unknown',
    'rejected',
    'invalid',
    'cycle1',
    'cycle2',
    'duplicate',
  );
  await stack.reaches(DELIVERED.CODIGO_CLIENTE, 2);
  await stack.reaches(REJECTED.CODIGO_CLIENTE, error('rejected'));
  await stack.sell({ doc: 'sending' }, { doc: 'answered' });
  await until(() => stack.protheus.postsOf('sending') + stack.protheus.postsOf('answered') === 2);
  await stack.sell({ doc: 'busy' });
  await until(() => stack.protheus.postsOf('busy') > 0);

  await Promise.all([wosk('pause', 'protheus'), wosk('pause', 'illi')]);
  expect((await wosk('queue', 'release', '01SD0001-released-001')).status).toBe(0);
  await stack.sell({ doc: 'pending' });
  await insertClientes(stack.linx, [PENDING]);
  await leaves('busy', 'pending', 'sending');
  await stack.reaches(PENDING.CODIGO_CLIENTE, 0);
  await rests(stack.run(await stack.item('01SD0001-cliente')));

  // The ledger fails just as Protheus answers, so that only the run's history has that verdict.
  const rename = (from, to) => stack.ledger.db.schema.alterTable(from).renameTo(to).execute();
  await rename('wosk_attempt', 'out_of_reach');
  answer();
  const unrecorded = stack.run(await stack.item('01SD0001-answered'));
  await until(async () => textOf(await eventsOf(unrecorded)).includes('"unrecorded"'));
  await worker.stop('SIGKILL');
  await rename('out_of_reach', 'wosk_attempt');
  for (const simulator of [stack.protheus, stack.illi]) simulator.script();
  // Stands for the ten minutes that the dead worker's claim had to run.
  await stack.ledger.db
    .updateTable('wosk_queue')
    .set({ expires_at: sql.ref('data') })
    .where('situacao', '=', 1)
    .execute();

  const runs = [];
  const query = `WorkflowType = 'cupomDelivery' AND ExecutionStatus = 'Running'`;
  for await (const { workflowId, runId } of stack.client.workflow.list({ query })) {
    const run = stack.client.workflow.getHandle(workflowId, runId);
    const begun = (await eventsOf(run)).some((event) => event.workflowTaskCompletedEventAttributes);
    if (begun && (await statusOf(run)) === 'RUNNING') runs.push(run);
  }
  return { tables: await backUp(stack.ledger.db), posts: postsByCupom(), runs };
}

(hasRelease ? describe : describe.skip)(`an upgrade from ${RELEASE} (${NO_RELEASE})`, () => {
  beforeAll(async () => {
    const release = await releasedWosk();
    // Its table does not exist yet, so the follow-up stays pending.
    const env = { SQL_CUPOM_INTEGRADO: 'INSERT INTO FOLLOWED_UP (DOC) VALUES (:doc)' };
    stack = await startBlackBox({ worker: false, env });
    left = await leaveWorkUnfinished(release);
  }, 300_000);
  afterAll(() => stack?.stop());

  test('wosk replay counts the open runs as "will be restarted", and not as failures', async () => {
    expect(left.runs.length).toBeGreaterThanOrEqual(8);
    const { status, stdout } = await stack.wosk('replay');
    expect(stdout).toMatch(/[1-9]\d* .*will be restarted/);
    expect({ status, failed: stdout.includes('FAILED') }).toEqual({ status: 0, failed: false });
  });

  test('wosk doctor knows the ledger that it has yet to migrate', async () => {
    const { stdout } = await stack.wosk('doctor');
    expect(stdout).toContain('of an earlier release');
    expect(stdout).toContain('The namespace is bound to no other ledger');
  });

  test('the migration keeps every item, attempt and audit line, and both pauses', async () => {
    await stack.startWorker();
    const now = await backUp(stack.ledger.db);
    const kept = (item) => ['token', 'acao', 'chave', 'data_adicionado', 'conteudo'].map((column) => item[column]);
    expect(now.wosk_queue.map(kept).sort()).toEqual(left.tables.wosk_queue.map(kept).sort());
    for (const table of ['wosk_attempt', 'wosk_audit'])
      expect(now[table]).toEqual(expect.arrayContaining(left.tables[table].map((row) => expect.objectContaining(row))));
    for (const doc of Object.keys(LEFT).filter((doc) => LEFT[doc].situacao !== 1))
      await stack.cupomReaches(doc, LEFT[doc]);
    expect((await stack.json('status')).map(({ paused }) => paused)).toEqual([true, true, true]);
  });

  test('each old run is ended with a reason, and nothing is posted during the pause', async () => {
    for (const run of left.runs) {
      await until(async () => (await statusOf(run)) === 'TERMINATED');
      expect((await eventsOf(run)).at(-1).workflowExecutionTerminatedEventAttributes.reason).toMatch(/\w+ \w+/);
    }
    expect(postsByCupom()).toEqual(left.posts);
    expect(stack.illi.clientes.has(PENDING.CODIGO_CLIENTE)).toBe(false);
  });

  test('every cupom finishes once what it waits for comes, and none is posted twice', async () => {
    await Promise.all([stack.wosk('resume', 'protheus'), stack.wosk('resume', 'illi')]);
    await stack.cupomReaches('sending', error('outcome unknown'));
    await markClienteIntegrado(stack.linx, '777');
    await insertCupons(stack.linx, [lateLines]);
    await stack.protheus.releaseCallbacks();
    for (const doc of ['unknown', 'sending']) await markCupomIntegrado(stack.linx, { doc });
    await stack.wosk('queue', 'retry', '--cause', 'rejected');

    const neverSent = ['invalid', 'cycle1', 'cycle2', 'duplicate'];
    for (const doc of Object.keys(LEFT)) await stack.cupomReaches(doc, neverSent.includes(doc) ? LEFT[doc] : 2);
    const once = Object.fromEntries(Object.keys(LEFT).map((doc) => [doc, neverSent.includes(doc) ? 0 : 1]));
    expect(postsByCupom()).toEqual({ ...once, rejected: 2, busy: left.posts.busy + 1 });

    for (const { CODIGO_CLIENTE } of [DELIVERED, REJECTED, PENDING]) await stack.reaches(CODIGO_CLIENTE, 2);
    expect(stack.illi.accepted).toHaveLength(3);
  });

  test('the follow-up that was pending runs, and every run that was open completes', async () => {
    await sql`CREATE TABLE FOLLOWED_UP (DOC varchar(20))`.execute(stack.linx.db);
    const followedUp = stack.linx.db.selectFrom('FOLLOWED_UP').select('DOC').distinct();
    const delivered = stack.protheus.accepted.map(({ body }) => body.LQ_DOC).sort();
    expect(delivered).toContain('done');
    await until(
      async () => expect((await followedUp.execute()).map(({ DOC }) => DOC).sort()).toEqual(delivered) ?? true,
    );
    for (const { workflowId } of left.runs)
      await until(
        async () => expect(await statusOf(stack.client.workflow.getHandle(workflowId))).toBe('COMPLETED') ?? true,
      );
  });

  test('what the release delivered counts for its amount, and is no discrepancy', async () => {
    const delivered = stack.protheus.accepted.map(({ body }) => body);
    const shown = ['done', 'unknown', 'sending'];
    for (const { LQ_DOC: doc, LQ_CLIENTE: cliente } of delivered)
      if (!shown.includes(doc)) await markCupomIntegrado(stack.linx, { doc, cliente });
    const [{ days }] = await stack.json('reconcile', 'ProtheusCupomFiscal');
    const total = delivered.reduce((sum, { LQ_VLRTOT }) => sum + LQ_VLRTOT, 0).toFixed(2);
    expect(days).toMatchObject([{ ledger: { count: delivered.length, total } }]);
    expect((await stack.wosk('status')).stdout).not.toMatch(/discrepanc|settle-ledger/i);
  });
});
