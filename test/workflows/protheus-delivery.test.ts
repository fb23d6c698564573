import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { ApplicationFailure, Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { startTemporal } from '../../sandbox/temporal';
import { register } from '../../workers/setup/registration';
import { WAITS } from '../../workflows/contract';
import { freshContext } from '../support/context';
import { until } from '../support/until';

const READY = { kind: 'ready', revision: 'r1' };
const DELIVERED = { kind: 'delivered', followUps: [] };
const waiting = (kind, more = {}) => ({ kind, situacao: 3, detail: '', since: 'hoje', timeoutMs: 3_600_000, ...more });

/** For each token: what its stubs answer, in turn, and the calls that they got. */
const scripts = new Map();
const stub =
  (name) =>
  async (token, ...args) => {
    const { answers, calls } = scripts.get(token);
    calls.push(name === 'check' ? name : [name, ...args].join(' '));
    const answer = answers[name]?.shift();
    const result = typeof answer === 'function' ? await answer() : answer;
    return name === 'check' ? { result, runId: 'run', signalCount: result.signalCount ?? args[0] } : result;
  };

let temporal, connection, client, worker, running;
beforeAll(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  temporal = await startTemporal();
  connection = await NativeConnection.connect({ address: temporal.address });
  client = new Client({ connection });
  const context = await freshContext();
  await register(client, context, false).finally(context.drop);
  const names = ['check', 'claimAndPost', 'recordVerdict', 'runFollowUp', 'release'];
  worker = await Worker.create({
    connection,
    taskQueue: 'stubs',
    workflowBundle: { codePath: join(__dirname, '../../dist/workflow-bundle.js') },
    activities: Object.fromEntries(names.map((name) => [name, stub(name)])),
  });
  running = worker.run();
});
afterAll(async () => {
  worker.shutdown();
  await running;
  await connection.close();
  await temporal.stop();
});

async function start(answers) {
  const [token, calls] = [randomUUID(), []];
  scripts.set(token, { answers, calls });
  const run = await client.workflow.start('cupomDelivery', {
    workflowId: token,
    taskQueue: 'stubs',
    args: [{ token }],
  });
  const count = async (attributes) => (await run.fetchHistory()).events.filter((event) => event[attributes]).length;
  const isWaiting = () => until(async () => (await count('timerStartedEventAttributes')) > 0);
  return { run, calls, count, isWaiting };
}

test('a record that is ready is checked, posted with that revision, and done', async () => {
  const { run, calls } = await start({ check: [READY], claimAndPost: [DELIVERED] });
  await run.result();
  expect(calls).toEqual(['check', 'claimAndPost r1']);
});

test('the result of a check says which signals came before it, wherever a replay shows them', async () => {
  const beforeAnySignal = waiting('cliente missing', { signalCount: 0 });
  const { run, calls, isWaiting } = await start({ check: [waiting('cliente missing'), beforeAnySignal, DELIVERED] });
  await isWaiting();
  await run.signal('cliente');
  await until(() => expect(calls).toEqual(['check', 'check', 'check']) ?? true);
  await run.result();
});

test.each([
  ['lines missing', 'lines'],
  ['cliente missing', 'cliente'],
  ['origin missing', 'origin'],
  ['dependency missing', 'dependency'],
  ['unreachable', 'protheus'],
  ['pending', 'protheus'],
  ['awaiting callback', 'callback'],
  ['outcome unknown', 'evidence'],
  ['sending', 'evidence'],
])('"%s" is ended by the signal %s, and by no signal of another wait', async (kind, signal) => {
  const { run, calls, count, isWaiting } = await start({ check: [waiting(kind), DELIVERED] });
  await isWaiting();
  const others = WAITS.filter((wait) => wait !== signal && !(signal === 'evidence' && wait === 'callback'));
  for (const other of others) await run.signal(other);
  await until(async () => (await run.fetchHistory()).events.at(-1).workflowTaskCompletedEventAttributes);
  expect([calls, await count('workflowExecutionSignaledEventAttributes')]).toEqual([['check'], others.length]);
  await run.signal(signal);
  await run.result();
  expect(calls).toEqual(['check', 'check']);
});

test('recheck ends any wait, and so does its timer', async () => {
  const { run, calls, isWaiting } = await start({
    check: [waiting('origin missing'), waiting('sending', { timeoutMs: 1 }), DELIVERED],
  });
  await isWaiting();
  await run.signal('recheck');
  await run.result();
  expect(calls).toHaveLength(3);
});

test('a ZB_ID becomes a search attribute, and stays when the run closes', async () => {
  const accepted = waiting('awaiting callback', { situacao: 5, zbId: '77', timeoutMs: 1 });
  const { run } = await start({ check: [READY, DELIVERED], claimAndPost: [accepted] });
  await run.result();
  expect((await run.describe()).searchAttributes).toMatchObject({ WoskZbId: ['77'], WoskSituacao: [2] });
});

test.each([
  [{ kind: 'failed', cause: 'rejected', message: 'TES inválida' }, 'rejected', 'TES inválida'],
  [{ kind: 'not in the ledger' }, 'not in the ledger', 'O ledger não tem mais este registro'],
])('%j fails the run with its cause', async (standing, type, message) => {
  const { run } = await start({ check: [standing] });
  await expect(run.result()).rejects.toMatchObject({ cause: { type, message } });
});

test('a verdict that the ledger did not take is recorded from the history, with no second POST', async () => {
  const down = () => Promise.reject(new Error('the ledger is down'));
  const unrecorded = { kind: 'unrecorded', posted: 'verdict' };
  const { run, calls } = await start({ check: [READY], claimAndPost: [unrecorded], recordVerdict: [down, DELIVERED] });
  await run.result();
  expect(calls).toEqual(['check', 'claimAndPost r1', 'recordVerdict verdict', 'recordVerdict verdict']);
});

test('situação 2 shows while a follow-up is retried, and a signal checks the record again meanwhile', async () => {
  const refused = () => Promise.reject(new Error('LINX refused it'));
  const answers = {
    check: [{ ...DELIVERED, followUps: ['baixa'] }, READY],
    claimAndPost: [DELIVERED],
    runFollowUp: Array(9).fill(refused),
  };
  const { run, calls } = await start(answers);
  await until(() => calls.filter((call) => call === 'runFollowUp baixa').length >= 2);
  expect(await run.describe()).toMatchObject({ status: { name: 'RUNNING' }, searchAttributes: { WoskSituacao: [2] } });
  await run.signal('recheck');
  await run.result();
  expect(calls).toContain('claimAndPost r1');
});

test('release names the run that had checked the record when the signal came', async () => {
  const { run, calls, isWaiting } = await start({
    check: [waiting('cliente missing'), READY],
    release: ['released'],
    claimAndPost: [DELIVERED],
  });
  await isWaiting();
  await run.signal('release');
  await run.result();
  expect(calls).toEqual(['check', 'release run', 'check', 'claimAndPost r1']);
});

test('steps whose retries have run out begin again from the check', async () => {
  const runOut = () => Promise.reject(ApplicationFailure.nonRetryable('LINX is down'));
  const { run, calls } = await start({ check: [runOut, READY, READY], claimAndPost: [runOut, DELIVERED] });
  await run.result();
  expect(calls).toEqual(['check', 'check', 'claimAndPost r1', 'check', 'claimAndPost r1']);
});

test('a long wait goes on in a new run of the same shape', async () => {
  const { run } = await start({ check: Array(1000).fill(waiting('sending')) });
  await until(async () => {
    for (let i = 0; i < 25; i++) await run.signal('recheck');
    return (await run.describe()).runId !== run.firstExecutionRunId;
  });
  expect((await run.describe()).memo).toEqual({ shape: 2 });
});
