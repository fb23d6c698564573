import { Situacao } from '../../workflows/contract';
import {
  contentColumns,
  insertItems,
  knownItems,
  newItem,
  pendingColumns,
  updateItems,
  type Changes,
} from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import type { Parts } from '../platform/keys';
import type { Enqueued, EnqueueMode } from '../capture/service';
import type { SourceRecord } from '../ledger/records';
import { timestamp } from '../platform/time';

export interface Enqueuer {
  ledger: Ledger;
  acao: string;
  mode: EnqueueMode;
  reread(keys: readonly Parts[]): Promise<SourceRecord[]>;
}

/** A record, and the ledger's digest from before it was read, where that is known. */
interface Offer {
  record: SourceRecord;
  over?: string;
}

/**
 * A record that differs from the ledger's and has no later stamp may have been read before it. Or its stamp was set
 * back, or a look-up changed. So it is read again, and stands if the ledger has not changed meanwhile.
 */
export async function enqueueForIlli(enqueuer: Enqueuer, records: readonly SourceRecord[]): Promise<Enqueued[]> {
  const ids = records.map(({ parts }) => JSON.stringify(parts));
  const results = new Map<string, Enqueued>();
  let offers = new Map(records.map((record, i): [string, Offer] => [ids[i] ?? '', { record }]));
  while (offers.size) {
    offers = await store(enqueuer, offers, results);
    for (const record of await enqueuer.reread([...offers.values()].map(({ record }) => record.parts))) {
      const offer = offers.get(JSON.stringify(record.parts));
      if (offer) offer.record = record;
    }
  }
  return ids.flatMap((id) => results.get(id) ?? []);
}

/** Fills `results`, and gives back the offers that must be read again. */
function store({ ledger, acao, mode }: Enqueuer, offers: Map<string, Offer>, results: Map<string, Enqueued>) {
  return ledger.transaction(async (tx) => {
    const now = timestamp();
    const keys = [...offers.values()].map(({ record }) => record.parts);
    const known = await knownItems(tx, acao, keys, ledger);
    const inserts: ReturnType<typeof newItem>[] = [];
    const updates: [string, Changes][] = [];
    const toReadAgain = new Map<string, Offer>();

    for (const [id, { record, over }] of offers) {
      const chave = record.parts.join('-');
      const item = known.get(id);
      const same = item?.digest === record.digest;
      if (!item) {
        const created = newItem(acao, record, now);
        inserts.push(created);
        results.set(id, { token: created.token, chave, outcome: 'enqueued' });
      } else if (same && mode === 'changed') {
        results.set(id, { token: item.token, chave, outcome: 'unchanged' });
      } else if (!same && over !== item.digest && (record.stamp ?? '') <= (item.stamp ?? '')) {
        toReadAgain.set(id, { record, over: item.digest });
      } else {
        // A key has one sender. If it is being sent, that sender finds the new version and makes it due.
        const turn = item.situacao === Situacao.sending ? {} : pendingColumns(now);
        const { conteudo, digest, stamp, search } = contentColumns(record);
        updates.push([item.token, { conteudo, digest, stamp, search, ...turn, version: item.version + 1 }]);
        results.set(id, { token: item.token, chave, outcome: 'enqueued' });
      }
    }

    await insertItems(tx, inserts);
    await updateItems(tx, updates);
    return toReadAgain;
  });
}
