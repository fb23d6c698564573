import { runCycle } from '../../activities/capture/cycle';
import { TABLE } from '../../sandbox/linx/store';
import { freePort } from '../../sandbox/ports';
import { freshContext } from '../support/context';
import { runWosk } from '../support/wosk';

/** Real SQL and no Temporal, whose address is a closed port. Pages are short, so that every walk crosses several. */
export async function freshWorld() {
  const context = await freshContext({ CAPTURE_LIMIT: '2', TEMPORAL_ADDRESS: `127.0.0.1:${await freePort()}` });
  const { db } = context.ledger;
  const rows = (table) => db.selectFrom(table).selectAll().execute();
  /** Far quicker than a new database on a server. */
  async function clear() {
    for (const part of ['cliente', 'header', 'itens', 'parcelas', 'trocas', 'trocaItens', 'cupomIntegrado'])
      await context.linx.db.deleteFrom(TABLE[part]).execute();
    for (const table of ['wosk_queue', 'wosk_monitor', 'wosk_audit', 'wosk_follow_up', 'wosk_discrepancy'] as const)
      await db.deleteFrom(table).execute();
    await db.deleteFrom('wosk_state').where('name', 'not in', ['schema', 'identity']).execute();
  }
  return {
    ...context,
    clear,
    rows,
    capture: (service) => runCycle(context, service, { onEnqueued() {}, signal: new AbortController().signal }),
    keys: async () => (await rows('wosk_queue')).map(({ chave }) => chave).sort(),
    docs: async () => (await rows('wosk_queue')).map(({ document }) => document).sort(),
    cupom: (doc) => db.selectFrom('wosk_queue').selectAll().where('document', '=', doc).executeTakeFirst(),
    set: (doc, changes) => db.updateTable('wosk_queue').set(changes).where('document', '=', doc).execute(),
    dump: () =>
      Promise.all(
        ['wosk_queue', 'wosk_monitor', 'wosk_audit', 'wosk_state', 'wosk_follow_up', 'wosk_discrepancy'].map(rows),
      ),
    wosk: (...args) => runWosk(args, context.env),
  };
}

export const FLAGGED = { CAPTURADO_ISNAPP: 1 };
