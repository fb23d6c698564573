import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { DeterminismViolationError } from '@temporalio/workflow';
import { mapValues } from 'es-toolkit';
import { isOlderRun } from '../../activities/protheus/older-runs';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons, markClienteIntegrado } from '../../sandbox/linx/store';
import * as workflows from '../../workflows';
import { Attribute, MEMO, TaskQueue, WAITS } from '../../workflows/contract';
import { RELEASE } from '../support/release';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { recorded } from './histories';

const built = { codePath: join(__dirname, '../../dist/workflow-bundle.js') };
const startOf = ({ history }) => history.events[0].workflowExecutionStartedEventAttributes;
const typeOf = (run) => startOf(run).workflowType.name;
const valueOf = ({ data }) => JSON.parse(Buffer.from(data, 'base64').toString());
const cupons = () => recorded().filter((run) => typeOf(run) === 'cupomDelivery');
let changed;

beforeAll(async () => {
  const logger = new DefaultLogger('ERROR', () => undefined);
  Runtime.install({
    logger,
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  changed = await bundleWorkflowCode({ workflowsPath: require.resolve('./changed-workflows'), logger });
}, 120_000);

async function errorsOf(workflowBundle, histories) {
  const errors = {};
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, histories))
    errors[workflowId] = error ?? 'replayed';
  return errors;
}

const each = (histories, outcome) => Object.fromEntries(histories.map(({ workflowId }) => [workflowId, outcome]));

describe('the recorded histories', () => {
  test('cover every workflow (if not, `npm run histories` records the new one)', () => {
    expect([...new Set(recorded().map(typeOf))].sort()).toEqual(Object.keys(workflows).sort());
  });

  test('tell each wait from the others, by its timer and by the signal that ended it', () => {
    const waits = WAITS.map((wait) => {
      const { events } = recorded().find(({ workflowId }) => workflowId.endsWith(`-${wait}`)).history;
      const timer = events.find((event) => event.timerStartedEventAttributes);
      const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? []);
      return { summary: valueOf(timer.userMetadata.summary), signal: signals.at(-1) };
    });
    expect(waits.map(({ signal }) => signal)).toEqual(WAITS);
    expect(new Set(waits.map(({ summary }) => summary)).size).toBe(WAITS.length);
  });

  test('of the last release count as "will be restarted", and none of these does', () => {
    const isRestarted = (run) => isOlderRun({ memo: mapValues(startOf(run).memo?.fields ?? {}, valueOf) });
    expect(recorded(RELEASE).length).toBeGreaterThan(0);
    expect(recorded(RELEASE).filter((run) => !isRestarted(run))).toEqual([]);
    expect(recorded().filter(isRestarted)).toEqual([]);
  });

  test('all replay on this build', async () => {
    expect(await errorsOf(built, recorded())).toEqual(each(recorded(), 'replayed'));
  });

  test('refuse a step added to the workflow', async () => {
    const histories = cupons().map((run) => ({ ...run, workflowId: `unguarded ${run.workflowId}` }));
    expect(await errorsOf(changed, histories)).toEqual(each(histories, expect.any(DeterminismViolationError)));
  });

  test('accept the same step behind `patched`', async () => {
    expect(await errorsOf(changed, cupons())).toEqual(each(cupons(), 'replayed'));
  });

  test('name no machine, path or customer, even inside a payload', () => {
    const decoded = (key, value) =>
      key === 'data' && typeof value === 'string' ? Buffer.from(value, 'base64').toString() : value;
    const text = JSON.stringify(recorded(), decoded);
    expect(text).toContain('aguardando cupom de origem');
    expect(text).not.toMatch(/\d@\w|node_modules|\/dist\/|\/tmp\/|52998224725|11144477735|39053344705/);
  });
});

describe('wosk replay, on a live namespace', () => {
  let stack;
  const replay = async (...args) => {
    const { status, stdout } = await stack.wosk('replay', '--json', ...args);
    return { status, ...JSON.parse(stdout) };
  };
  const listed = (query, count) => until(async () => (await stack.client.workflow.count(query)).count === count);

  beforeAll(async () => {
    stack = await startStack();
    await insertCupons(stack.linx, [sampleCupom({ doc: '000001' }), sampleCupom({ doc: '000002', cliente: '123' })]);
    await listed('WoskSituacao IN (2, 3)', 2);
    await stack.workers[0].stop();
  }, 120_000);
  afterAll(() => stack.stop());

  test('passes open and closed runs, and a run that no worker has begun is no failure', async () => {
    await stack.client.workflow.start('cupomDelivery', {
      workflowId: 'new',
      taskQueue: TaskQueue.protheus,
      memo: MEMO,
    });
    await listed(`WorkflowId = 'new'`, 1);
    const result = await replay();
    expect(result).toMatchObject({ status: 0, failed: 0, limited: false });
    expect(result.replayed).toBeGreaterThan(2);
    await stack.client.workflow.getHandle('new').terminate();
  });

  test('says when --limit left runs unchecked', async () => {
    const query = `WorkflowType = 'cupomDelivery'`;
    expect(await replay('--query', query, '--limit', '1')).toMatchObject({ status: 0, replayed: 1, limited: true });
  });

  test('a bad query or limit is an error, not a pass', async () => {
    expect(await stack.wosk('replay', '--query', 'Nope = 1')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/--query.*Nope/),
    });
    expect(await stack.wosk('replay', '--limit', '0')).toMatchObject({ status: 1, stdout: '' });
  });

  test('fails, and names the run that other code began', async () => {
    const connection = await NativeConnection.connect({ address: stack.temporal.address });
    const options = { workflowId: 'unguarded', taskQueue: TaskQueue.protheus, args: [{ token: 'none' }], memo: MEMO };
    const run = await stack.client.workflow.start('cupomDelivery', options);
    const worker = await Worker.create({ connection, taskQueue: TaskQueue.protheus, workflowBundle: changed });
    await worker.runUntil(until(async () => (await run.fetchHistory()).events.at(-1).timerStartedEventAttributes));
    await connection.close();
    await listed(`WorkflowId = 'unguarded'`, 1);

    const { status, stdout } = await stack.wosk('replay');
    expect(stdout).toContain(`FAILED unguarded (run ${run.firstExecutionRunId})`);
    expect(stdout).toContain('1 failed');
    expect(status).toBe(1);
  });
});

describe('a run whose history does not replay', () => {
  let stack;
  beforeAll(async () => void (stack = await startStack()), 120_000);
  afterAll(() => stack.stop());

  test('is replaced by one that ends as the ledger says, with no second POST', async () => {
    await stack.sell({ doc: '000001' }, { doc: '000002', cliente: '123' });
    const items = [await stack.cupomReaches('000001', 2), await stack.cupomReaches('000002', 3)];
    await stack.run(items[0]).result();
    await stack.workers[0].stop();
    await stack.run(items[1]).terminate();

    const connection = await NativeConnection.connect({ address: stack.temporal.address });
    const worker = await Worker.create({ connection, taskQueue: TaskQueue.protheus, workflowBundle: changed });
    async function beginOnOtherCode(item) {
      const run = await stack.client.workflow.start('cupomDelivery', {
        workflowId: stack.run(item).workflowId,
        taskQueue: TaskQueue.protheus,
        args: [{ token: item.token }],
        memo: MEMO,
        typedSearchAttributes: [{ key: Attribute.service, value: item.acao }],
      });
      await until(async () => (await run.fetchHistory()).events.at(-1).timerStartedEventAttributes);
    }
    await worker.runUntil(Promise.all(items.map(beginOnOtherCode)));
    await connection.close();

    await markClienteIntegrado(stack.linx, '123');
    await stack.startWorker();
    for (const item of items) await until(async () => (await stack.run(item).describe()).status.name === 'COMPLETED');
    expect(['000001', '000002'].map((doc) => stack.protheus.postsOf(doc))).toEqual([1, 1]);
  });
});
