/** What the Temporal Web UI shows and does, through the same calls that it makes. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons, markClienteIntegrado } from '../../sandbox/linx/store';
import { eventsOf, metadataOf, reset, resetPoints, rests, shows } from '../support/runs';
import { startStack } from '../support/stack';
import { until } from '../support/until';

let stack;
beforeAll(async () => void (stack = await startStack()), 120_000);
afterEach(() => [stack.protheus, stack.illi].forEach((simulator) => simulator.script()));
afterAll(() => stack.stop());

const reaches = async (doc, state) => stack.run(await stack.cupomReaches(doc, state));
const summaryOf = (event) => JSON.parse(Buffer.from(event.userMetadata.summary.data).toString());
const finds = (query) => until(async () => (await stack.client.workflow.count(query)).count === 1);

/** Holds the simulator's next POSTs until `answer` is called. */
function holdPosts(simulator) {
  const held = { arrived: false, answer: undefined };
  const gate = new Promise((resolve) => (held.answer = resolve));
  simulator.script(({ method }) => (method === 'POST' ? ((held.arrived = true), gate) : undefined));
  return held;
}

test('a waiting troca is found by its attributes, and says what it waits for, since when, and what is next', async () => {
  await stack.sell({ doc: '000123', troca: { origins: [{ doc: '000120' }] } });
  const run = await reaches('000123', 3);
  await finds(
    `WoskService = 'ProtheusCupomFiscal' AND WoskBranch = '01SD0001' AND WoskDocument = '000123' AND WoskSituacao = 3`,
  );
  expect(await (await run.describe()).staticSummary()).toBe('Cupom 000123, série 001, filial 01SD0001');
  await shows(run, /cupom de origem 01SD0001-000120-001\*\*\n\nDesde \d\d\/\d\d\/\d{4} [\d:]+\. Segue sozinho/);
  const steps = (await eventsOf(await rests(run))).filter(
    ({ userMetadata, eventId }) => userMetadata?.summary && eventId > 1,
  );
  expect(steps.slice(0, 2).map(summaryOf)).toEqual([
    'conferir o registro',
    'aguardando cupom de origem 01SD0001-000120-001',
  ]);
  const { signalDefinitions } = (await metadataOf(run)).definition;
  const waits = ['lines', 'cliente', 'origin', 'dependency', 'protheus', 'callback', 'evidence'];
  expect(signalDefinitions.map(({ name }) => name).sort()).toEqual([...waits, 'recheck', 'release'].sort());
});

test("a rejected cupom fails with Protheus's message, masked, and a reset does not post it again", async () => {
  const message = 'Cliente 52998224725 Zuleica Canário bloqueado';
  stack.protheus.script(({ method }) => (method === 'POST' ? { kind: 'reject', message } : undefined));
  await markClienteIntegrado(stack.linx, '52998224725');
  await stack.sell({ doc: '000002', cliente: '52998224725', header: { LQ_NOMCLI: 'Zuleica Canário' } });
  const run = await reaches('000002', 4);
  const cause = { type: 'rejected', message: 'Cliente *** *** *** bloqueado' };
  await expect(run.result()).rejects.toMatchObject({ cause });
  await finds(`WoskDocument = '000002' AND WoskCause = 'rejected' AND ExecutionStatus = 'Failed'`);
  await shows(run, /^\*\*Cliente (\\\*\\\*\\\* ){3}bloqueado\*\*\n\n.*wosk queue retry [\da-f-]{36}/);
  expect((await eventsOf(run)).at(-1).workflowExecutionFailedEventAttributes.failure.stackTrace).toBe('');

  const original = await run.describe();
  for (const point of await resetPoints(run))
    await expect((await reset(stack.client, original, point)).result()).rejects.toMatchObject({ cause });
  expect(stack.protheus.postsOf('000002')).toBe(1);
});

test('recheck looks again and sends nothing; release sends, and is audited', async () => {
  await stack.sell({ doc: '000003', cliente: '11144477735' });
  const run = await reaches('000003', 3);
  await shows(run, 'aguardando o cliente');
  // The UI lets its user attach any data to a signal.
  await run.signal('recheck', { typed: 'by hand' });
  await until(async () => (await eventsOf(run)).filter((event) => event.timerStartedEventAttributes).length > 1);
  expect(stack.protheus.postsOf('000003')).toBe(0);

  await run.signal('release');
  await run.result();
  const { token, situacao } = await stack.item('01SD0001-000003');
  const audit = stack.ledger.db.selectFrom('wosk_audit').select(['actor', 'action']).where('token', '=', token);
  expect(await audit.execute()).toEqual([{ actor: 'temporal', action: 'release' }]);
  expect([situacao, stack.protheus.postsOf('000003')]).toEqual([2, 1]);
});

test('a release that does nothing says why, and a cupom that awaits its callback is found by its ZB_ID', async () => {
  stack.protheus.script(({ method }) => (method === 'POST' ? { kind: 'callback', when: 'held' } : undefined));
  await insertCupons(stack.linx, [{ header: sampleCupom({ doc: '000004' }).header }, sampleCupom({ doc: '000005' })]);
  const [empty, posted] = [await reaches('000004', { cause: 'incomplete' }), await reaches('000005', 5)];
  await Promise.all([empty.signal('release'), posted.signal('release')]);
  await shows(empty, 'sem itens nunca é enviado');
  await shows(posted, 'não estava suspenso nem incompleto');
  const { ZB_ID } = stack.protheus.callbacks.at(-1).body;
  await finds(`WoskZbId = '${ZB_ID}' AND WoskDocument = '000005'`);
  expect([stack.protheus.postsOf('000004'), stack.protheus.postsOf('000005')]).toEqual([0, 1]);
});

describe.each([
  ['cancel', '1'],
  ['terminate', '2'],
])('%s', (action, n) => {
  test('a waiting cupom gets a new run, which delivers it', async () => {
    const [doc, cliente] = [`00001${n}`, `77${n}`];
    await stack.sell({ doc, cliente });
    const run = await reaches(doc, 3);
    const { runId } = await run.describe();
    await run[action]();
    await until(async () => (await run.describe()).runId !== runId);
    await markClienteIntegrado(stack.linx, cliente);
    await run.result();
    expect([(await stack.item(`01SD0001-${doc}`)).situacao, stack.protheus.postsOf(doc)]).toEqual([2, 1]);
  });

  test('a POST in flight keeps its verdict and is not repeated', async () => {
    const [doc, held] = [`00002${n}`, holdPosts(stack.protheus)];
    await stack.sell({ doc });
    await until(() => held.arrived);
    const run = await reaches(doc, 1);
    await run[action]();
    held.answer();
    await reaches(doc, 2);
    await until(async () => (await run.describe()).status.name !== 'RUNNING');
    expect(stack.protheus.postsOf(doc)).toBe(1);
  });

  test("ILLI's delivery starts again with the next record", async () => {
    const [first, second] = [sampleCliente(Number(`1${n}`)), sampleCliente(Number(`2${n}`))];
    await insertClientes(stack.linx, [first]);
    await stack.reaches(first.CODIGO_CLIENTE, 2);
    const run = stack.client.workflow.getHandle('illi/LojaCliente');
    await shows(run, 'aguardando novos registros');
    await run[action]();
    await insertClientes(stack.linx, [second]);
    await stack.reaches(second.CODIGO_CLIENTE, 2);
  });
});

test("a capture cycle's result gives its counts", async () => {
  const query = `WorkflowType = 'captureCycle' AND WoskService = 'LojaCliente' AND ExecutionStatus = 'Completed'`;
  const { value } = await stack.client.workflow.list({ query })[Symbol.asyncIterator]().next();
  const count = expect.any(Number);
  const result = await stack.client.workflow.getHandle(value.workflowId).result();
  expect(result).toMatchObject({ read: count, enqueued: count, unchanged: count });
});

test('Temporal accepts each query in the manual', async () => {
  const page = readFileSync(join(__dirname, '../../docs/runbook.md'), 'utf8');
  const queries = [...page.matchAll(/\| `((?:Wosk|Workflow)\w+ ?(?:=|IN).*?)` +\|/g)].map(([, query]) => query);
  expect(queries.length).toBeGreaterThan(5);
  for (const query of queries) await stack.client.workflow.count(query);
});
