import { Client, Connection } from '@temporalio/client';
import { startIlli } from '../../sandbox/illi';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';
import { freePort } from '../../sandbox/ports';
import { startProtheus } from '../../sandbox/protheus';
import { startTemporal } from '../../sandbox/temporal';
import { freshContext } from './context';
import { freshStores } from './stores';
import { until } from './until';
import { runWosk, spawnWosk } from './wosk';

const QUICK = {
  CAPTURE_INTERVAL: '1s',
  RECHECK_INTERVAL: '1s',
  CUPOM_SETTLE: '2s',
  RETRY_FIRST: '200ms',
  RETRY_MOST: '1s',
  PROTHEUS_TIMEOUT: '5s',
  ILLI_TIMEOUT: '5s',
  CLAIM_MARGIN: '5s',
};

/** The whole product for a test: Temporal, LINX, a ledger, both simulators and, unless `worker` is false, a worker process. */
export const startStack = (options = {}) => start(freshContext, options);

/** The same with none of the product's code in the test: the worker creates the ledger, which is read as plain SQL. */
export const startBlackBox = (options = {}) => start(freshStores, options);

async function start(
  openStores,
  { env: extra = {}, illi: illiOptions = {}, protheus: protheusOptions = {}, ui = false, worker = true },
) {
  const [temporal, illi, protheus, port] = await Promise.all([
    startTemporal({ ui }),
    startIlli(illiOptions),
    startProtheus(protheusOptions),
    freePort(),
  ]);
  const context = await openStores({
    ...QUICK,
    TEMPORAL_ADDRESS: temporal.address,
    TEMPORAL_UI_URL: temporal.uiUrl,
    ILLI_URL: illi.url,
    PROTHEUS_URL: protheus.url,
    PROTHEUS_USER: protheus.user,
    PROTHEUS_PASSWORD: protheus.password,
    HTTP_PORT: String(port),
    PDV_TOKEN: 'test-pdv',
    CALLBACK_TOKEN: 'test-callback',
    OPERATOR_TOKEN: 'test-operator',
    ...extra,
  });
  const { env, ledger } = context;
  const url = `http://127.0.0.1:${port}`;
  protheus.callbackTo({ url: `${url}/rest/callback_protheus`, token: env.CALLBACK_TOKEN });
  const connection = await Connection.connect({ address: temporal.address });
  const client = new Client({ connection });
  const workers = [];

  /** Resolves once the worker is ready. A second one needs its own `HTTP_PORT`, or `0`. */
  async function startWorker(args = [], more = {}, script?) {
    const started = spawnWosk(['worker', ...args], { ...env, ...more }, script);
    workers.push(started);
    await until(() => started.output.stdout.includes('"msg":"ready"') || started.child.exitCode !== null);
    if (started.child.exitCode !== null) throw new Error(`The worker ended: ${(await started.done).stderr}`);
    return started;
  }

  /** The item whose key is `key`, or begins with `key-`. */
  const item = (key) =>
    ledger.db
      .selectFrom('wosk_queue')
      .selectAll()
      .where((eb) => eb.or([eb('chave', '=', key), eb('chave', 'like', `${key}-%`)]))
      .executeTakeFirst();

  /** Waits until the item has these columns, or this situação. */
  const reaches = (key, expected) =>
    until(async () => {
      const found = await item(key);
      expect(found).toMatchObject(typeof expected === 'number' ? { situacao: expected } : expected);
      return found;
    });

  /** Writes complete cupons to LINX, from the options of `sampleCupom`. */
  const sell = (...cupons) =>
    insertCupons(
      context.linx,
      cupons.map((cupom) => sampleCupom(cupom)),
    );
  /** `reaches`, for the cupom of this number in the samples' usual branch. */
  const cupomReaches = (doc, expected) => reaches(`01SD0001-${doc}`, expected);

  async function stop() {
    await Promise.all(workers.map((started) => started.stop('SIGKILL')));
    await Promise.all([connection.close(), illi.close(), protheus.close()]);
    await Promise.all([temporal.stop(), context.drop()]);
  }

  if (worker) await startWorker().catch((error) => stop().then(() => Promise.reject(error)));
  const run = ({ partes, token }) =>
    client.workflow.getHandle(`cupom/${JSON.parse(partes).slice(0, 3).join('-')}/${token}`);
  const wosk = (...args) => runWosk(args, env);
  const json = async (...args) => JSON.parse((await wosk(...args, '--json')).stdout);
  return {
    ...context,
    context,
    url,
    temporal,
    client,
    illi,
    protheus,
    workers,
    startWorker,
    item,
    reaches,
    sell,
    cupomReaches,
    run,
    wosk,
    json,
    stop,
  };
}
