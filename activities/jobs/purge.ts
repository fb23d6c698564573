/** Forgets the personal data of what was delivered long ago. Keys, hashes and situações stay: they prevent a resend. */
import { setImmediate as breathe } from 'node:timers/promises';
import { sql } from 'kysely';
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { searchText, updateItems } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import { readState, writeState } from '../ledger/state';
import type { Item, LedgerDb } from '../ledger/tables';
import type { Service } from '../capture/service';
import { timestamp, type Timestamp } from '../platform/time';

const BATCH = 200;
const PURGED_MESSAGE = 'Conteúdo expurgado';

/** Everything delivered up to here is purged. A new delivery moves an item's `data` to the present, past this. */
type Position = Pick<Item, 'data' | 'token'>;

export interface PurgeCounts {
  items: number;
  callbacks: number;
}

export async function purge(stores: Stores, service: Service, signal?: AbortSignal): Promise<PurgeCounts> {
  const { ledger, settings } = stores;
  const before = timestamp(Date.now() - settings.of(service.name).RETENTION);
  const items = await purgeItems(ledger, service.name, before, signal);
  const callbacks = service.destination === 'protheus' ? await dropUnmatched(ledger.db, before, signal) : 0;
  return { items, callbacks };
}

async function purgeItems(ledger: Ledger, acao: string, before: Timestamp, signal?: AbortSignal): Promise<number> {
  const state = `purge/${acao}`;
  let from = (await readState<Position>(ledger.db, state)) ?? { data: timestamp(0), token: '' };
  // An item that is due again keeps its content, and the stored position stays behind it for the next run.
  let blocked = false;
  let purged = 0;
  while (!signal?.aborted) {
    const page = await ledger.db
      .selectFrom('wosk_queue')
      .select(['token', 'data'])
      .where('acao', '=', acao)
      .where('situacao', '=', Situacao.success)
      .where('data', '<=', before)
      .where('data', '>=', from.data)
      .where((eb) => eb.or([eb('data', '>', from.data), eb('token', '>', from.token)]))
      .orderBy('data')
      .orderBy('token')
      .limit(BATCH)
      .execute();
    const last = page.at(-1);
    if (!last) break;
    from = { data: last.data, token: last.token };
    const tokens = page.map(({ token }) => token);
    purged += await ledger.transaction(async (tx) => {
      const query = tx
        .selectFrom('wosk_queue')
        .select(['token', 'chave', 'situacao', 'data', 'due_at', sql<number>`conteudo is null`.as('purged')])
        .where('token', 'in', tokens);
      // Judged under the lock, as capture may have enqueued one again since the page was read.
      const old = (await ledger.locking(query).execute()).filter(
        ({ situacao, data }) => situacao === Situacao.success && data <= before,
      );
      const done = old.filter((item) => !item.due_at && !item.purged);
      blocked ||= old.some(({ due_at }) => due_at);
      await forget(tx, done);
      if (!blocked) await writeState(tx, state, from);
      return done.length;
    });
    // SQLite answers without yielding, and requests in flight need their turn.
    await breathe();
  }
  return purged;
}

/** Messages go too, since a destination may quote the customer in one. */
async function forget(tx: LedgerDb, items: readonly Pick<Item, 'token' | 'chave'>[]): Promise<void> {
  if (!items.length) return;
  const emptied = { conteudo: null, retorno: null, mensagem: PURGED_MESSAGE };
  await updateItems(
    tx,
    items.map(({ token, chave }) => [token, { ...emptied, search: searchText([chave]) }]),
  );
  const tokens = items.map(({ token }) => token);
  const bodies = { request: null, reply: null, message: PURGED_MESSAGE };
  await tx.updateTable('wosk_attempt').set(bodies).where('token', 'in', tokens).execute();
  await tx.updateTable('wosk_callback').set({ body: null }).where('token', 'in', tokens).execute();
}

async function dropUnmatched(db: LedgerDb, before: Timestamp, signal?: AbortSignal): Promise<number> {
  const old = db.selectFrom('wosk_callback').select('id').where('token', 'is', null).where('received_at', '<=', before);
  let dropped = 0;
  while (!signal?.aborted) {
    const ids = (await old.limit(BATCH).execute()).map(({ id }) => id);
    if (!ids.length) break;
    const deletion = db.deleteFrom('wosk_callback').where('id', 'in', ids).where('token', 'is', null);
    dropped += Number((await deletion.executeTakeFirstOrThrow()).numDeletedRows);
    await breathe();
  }
  return dropped;
}
