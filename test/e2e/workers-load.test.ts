import { openLedger } from '../../activities/ledger/ledger';
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons } from '../../sandbox/linx/store';
import { freshLedgerUrl } from '../support/ledger';
import { startStack } from '../support/stack';
import { until } from '../support/until';

const CUPONS = Number(process.env.TEST_CUPONS ?? 60);
const CLIENTES = 10 * CUPONS;
const PATIENCE_MS = 60_000 + 500 * CUPONS;

let stack, empty, ledger;
beforeAll(async () => {
  const patient = { PROTHEUS_TIMEOUT: '1m', ILLI_TIMEOUT: '1m', CLAIM_MARGIN: '15s' };
  stack = await startStack({ worker: false, env: { HTTP_PORT: '0', ...patient } });
  // The stack's own ledger is migrated already.
  empty = await freshLedgerUrl();
});
afterAll(async () => {
  await stack.stop();
  await ledger?.close();
  await empty.drop();
});

test(
  'two workers start together on an empty ledger and namespace, one stops half-way, and each cupom is posted once',
  async () => {
    const start = () => stack.startWorker([], { LEDGER_URL: empty.url });
    const [first, second] = await Promise.all([start(), start()]);
    ledger = await openLedger(empty.url);

    let stopped;
    stack.protheus.script(() => void (stack.protheus.posts.size >= CUPONS / 2 && (stopped ??= first.stop())));
    const cupons = Array.from({ length: CUPONS }, (_, i) => sampleCupom({ doc: String(i + 1).padStart(6, '0') }));
    await insertClientes(
      stack.linx,
      Array.from({ length: CLIENTES }, (_, i) => sampleCliente(i)),
    );
    await insertCupons(stack.linx, cupons);

    await until(() => stack.protheus.accepted.length === CUPONS && stack.illi.clientes.size === CLIENTES, PATIENCE_MS);
    expect(await stopped).toMatchObject({ status: 0, stderr: '' });
    const bySituacao = ledger.db
      .selectFrom('wosk_queue')
      .select((eb) => ['situacao', eb.fn.countAll().as('count')])
      .groupBy('situacao');
    await until(
      async () => (expect(await bySituacao.execute()).toEqual([{ situacao: 2, count: CUPONS + CLIENTES }]), true),
    );
    expect(await second.stop()).toMatchObject({ status: 0, stderr: '' });
    expect([...stack.protheus.posts].filter(([, posts]) => posts !== 1)).toEqual([]);
    expect(stack.illi.accepted).toHaveLength(CLIENTES);
  },
  2 * PATIENCE_MS,
);
