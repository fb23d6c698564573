/** Run by `npm run histories`: plays each scenario on the real product, and saves its history. */
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import {
  insertClientes,
  insertCupons,
  markClienteIntegrado,
  markCupomIntegrado,
  TABLE,
} from '../../sandbox/linx/store';
import { schedulesOf } from '../../workers/setup/schedules';
import { Signal, WorkflowId } from '../../workflows/contract';
import * as jobs from '../../workflows/jobs';
import { buildWithPedido, createPedidoTables, insertPedido, PEDIDO_RESOURCE } from '../support/pedido';
import { rests, statusOf } from '../support/runs';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { save } from './histories';

let stack, build;
beforeAll(async () => {
  [stack, build] = await Promise.all([
    startStack({ worker: false, protheus: { resources: PEDIDO_RESOURCE } }),
    buildWithPedido(),
  ]);
  await createPedidoTables(stack.linx);
  await stack.startWorker([], {}, build.command);
});
afterEach(() => stack.protheus.script());
afterAll(() => stack.stop().finally(build.remove));

const sell = (options) => stack.sell(options);
const reaches = async (doc, state) => stack.run(await stack.cupomReaches(doc, state));
const answer = (behaviour) => stack.protheus.script(({ method }) => (method === 'POST' ? behaviour : undefined));
const waits = async (doc, state) => rests(await reaches(doc, state));
const ended = (run) => until(async () => (await statusOf(run)) !== 'RUNNING' && run);

/** Each takes a cupom of this number to the end of its run. Those that wait are named for their wait. */
const CUPONS = {
  plain: (doc) => sell({ doc }),

  async callback(doc) {
    answer({ kind: 'callback', when: 'held' });
    await sell({ doc });
    await waits(doc, 5);
    await stack.protheus.releaseCallbacks();
  },

  async cliente(doc) {
    await sell({ doc, cliente: '52998224725' });
    await waits(doc, 3);
    await markClienteIntegrado(stack.linx, '52998224725');
  },

  async origin(doc) {
    await sell({ doc, troca: { origins: [{ doc: '900001' }] } });
    await waits(doc, 3);
    await sell({ doc: '900001' });
  },

  async rejected(doc) {
    answer({ kind: 'reject', message: 'Produto 6104101 não cadastrado' });
    await sell({ doc });
    await reaches(doc, { cause: 'rejected' });
  },

  async protheus(doc) {
    answer({ kind: 'raw', status: 503 });
    await sell({ doc });
    await until(() => stack.protheus.postsOf(doc) > 0);
    await waits(doc, { cause: 'unreachable' });
    stack.protheus.script();
  },

  async lines(doc) {
    const { header, ...lines } = sampleCupom({ doc });
    await insertCupons(stack.linx, [{ header }]);
    await waits(doc, { cause: 'incomplete' });
    await insertCupons(stack.linx, [lines]);
  },

  async evidence(doc) {
    answer({ kind: 'drop', commit: true });
    await sell({ doc });
    await waits(doc, { cause: 'outcome unknown' });
    await markCupomIntegrado(stack.linx, { doc });
  },

  async release(doc) {
    await sell({ doc, cliente: '11144477735' });
    await (await waits(doc, 3)).signal(Signal.release);
  },

  async 'unrecorded-verdict'(doc) {
    const rename = (from, to) => stack.ledger.db.schema.alterTable(from).renameTo(to).execute();
    answer(
      until(() => stack.protheus.postsOf(doc) > 0)
        .then(() => rename('wosk_attempt', 'wosk_away'))
        .then(() => undefined),
    );
    await sell({ doc });
    await until(() => stack.workers[0].output.stdout.includes('verdict not recorded yet'));
    await rename('wosk_away', 'wosk_attempt');
  },
};

test.each(Object.keys(CUPONS).map((name, i) => [name, String(i + 1).padStart(6, '0')]))(
  'cupom-%s',
  async (name, doc) => {
    await CUPONS[name](doc);
    await save(`cupom-${name}`, await ended(await reaches(doc, name === 'rejected' ? 4 : 2)));
  },
);

test('cupom-cancelled', async () => {
  await sell({ doc: '900002', cliente: '39053344705' });
  const run = await waits('900002', 3);
  const first = stack.client.workflow.getHandle(run.workflowId, (await run.describe()).runId);
  await first.cancel();
  await save('cupom-cancelled', await ended(first));
});

test('pedido-dependency', async () => {
  const cliente = sampleCliente(3);
  await insertPedido(stack.linx, '900003', { cliente: cliente.CODIGO_CLIENTE });
  const { token } = await stack.reaches('01SD0001-900003', 3);
  const run = await rests(stack.client.workflow.getHandle(`pedido/01SD0001-900003/${token}`));
  await insertClientes(stack.linx, [cliente]);
  await save('pedido-dependency', await ended(run));
});

test('illi', async () => {
  const [first, second] = [sampleCliente(1), sampleCliente(2)];
  await insertClientes(stack.linx, [first]);
  await stack.reaches(first.CODIGO_CLIENTE, 2);
  await stack.illi.down();
  await insertClientes(stack.linx, [second]);
  await stack.reaches(second.CODIGO_CLIENTE, { cause: 'unreachable' });
  await stack.illi.up();
  await stack.reaches(second.CODIGO_CLIENTE, 2);
  const run = stack.client.workflow.getHandle(WorkflowId.illi('LojaCliente'));
  await save('illi', await rests(run));
});

test('cupom-follow-up', async () => {
  await stack.workers[0].stop();
  await stack.startWorker([], {
    SQL_CUPOM_INTEGRADO: `UPDATE ${TABLE.header} SET LQ_SITUA = 'OK' WHERE LQ_DOC = :doc`,
  });
  await sell({ doc: '900004' });
  await save('cupom-follow-up', await ended(await reaches('900004', 2)));
});

test.each(Object.keys(jobs))('job-%s', async (type) => {
  const schedules = stack.services.flatMap((service) => schedulesOf(service, stack.settings));
  const { action } = schedules.find(({ action }) => action.workflowType === type);
  const run = await stack.client.workflow.start(type, { ...action, workflowId: `recorded/${type}` });
  await run.result();
  await save(`job-${type}`, run);
});
