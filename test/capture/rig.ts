import { sql } from 'kysely';
import { captureByKey } from '../../activities/capture/by-key';
import { runCycle } from '../../activities/capture/cycle';
import { Illi } from '../../activities/illi/client';
import { Drain } from '../../activities/illi/drain';
import { endWaits } from '../../activities/delivery/hold';
import { SERVICES } from '../../activities/services';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { epochOf, timestamp } from '../../activities/platform/time';
import { startIlli } from '../../sandbox/illi';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes, TABLE } from '../../sandbox/linx/store';
import { loadSettings } from '../../workers/setup/configuration';
import { freshContext } from '../support/context';

export const OLD = '2024-01-02 08:00:00.000';
export const range = (count, from = 1) => Array.from({ length: count }, (_, i) => from + i);

const never = () => new AbortController().signal;

/** Capture and delivery on real SQL and HTTP, without Temporal. One pair of databases a file, emptied for each test. */
export function useRig() {
  const rig = {
    context: undefined,
    linx: undefined,
    db: undefined,
    illi: undefined,

    /** The context with other settings. A retry is not due until a test says so. */
    with(env = {}) {
      const base = { ILLI_URL: rig.illi.url, RETRY_FIRST: '1h', RETRY_MOST: '1h' };
      return { ...rig.context, settings: loadSettings({ ...base, ...env }, SERVICES) };
    },
    cycle: (env = {}, service = lojaCliente) => runCycle(rig.with(env), service, { onEnqueued() {}, signal: never() }),
    byKey: (keys, service = lojaCliente) => captureByKey(rig.with(), service, keys, { actor: 'test' }),
    async drain(env = {}, { service = lojaCliente, stop = never() } = {}) {
      const context = rig.with(env);
      const client = new Illi(context.settings);
      return new Drain(context, client, service).run(stop).finally(() => client.close());
    },

    /** Inserts sample customers by number, and gives their codes. */
    async clientes(numbers, changes = {}) {
      const rows = numbers.map((n) => sampleCliente(n, { DATA_PARA_TRANSFERENCIA: OLD, ...changes }));
      await insertClientes(rig.linx, rows);
      return rows.map((row) => row.CODIGO_CLIENTE);
    },
    /** A time that a `datetime` holds exactly, by the database's clock. */
    ago: async (ms) => `${timestamp(epochOf(await rig.linx.now()) - ms).slice(0, 19)}.000`,
    items: () => rig.db.selectFrom('wosk_queue').selectAll().orderBy('chave').execute(),
    item: (chave) => rig.db.selectFrom('wosk_queue').selectAll().where('chave', '=', chave).executeTakeFirst(),
    attempts: () => rig.db.selectFrom('wosk_attempt').selectAll().orderBy('id').execute(),
    monitor: () => rig.db.selectFrom('wosk_monitor').selectAll().executeTakeFirst(),
    /** Lets every backoff, claim and wait for a trial run out. */
    async timePasses() {
      await rig.db.updateTable('wosk_queue').set({ due_at: timestamp() }).where('due_at', '>', timestamp()).execute();
      await rig.context.ledger.transaction((tx) => endWaits(rig.context.ledger, tx, 'illi'));
    },
    async emptyLedger() {
      for (const table of ['wosk_queue', 'wosk_attempt', 'wosk_monitor', 'wosk_audit'])
        await rig.db.deleteFrom(table).execute();
      await rig.db.deleteFrom('wosk_state').where('name', 'not in', ['schema', 'identity']).execute();
    },
    run: (statement) => sql.raw(statement).execute(rig.linx.db),
  };

  beforeAll(async () => {
    rig.context = await freshContext();
    rig.linx = rig.context.linx;
    rig.db = rig.context.ledger.db;
  });
  beforeEach(async () => {
    rig.illi = await startIlli();
    await rig.emptyLedger();
    for (const table of [TABLE.cliente, TABLE.cfop]) await rig.linx.db.deleteFrom(table).execute();
  });
  afterEach(() => rig.illi.close());
  afterAll(() => rig.context.drop());
  return rig;
}
