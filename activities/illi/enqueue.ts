import { Situacao } from '../../workflows/contract';
import { contentColumns, knownItems, newItem, pendingColumns, updateItems, type Changes } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import { chunks } from '../lists';
import type { Enqueued, EnqueueMode, SourceRecord } from '../services/service';
import { timestamp } from '../time';

export async function enqueueForIlli(
  ledger: Ledger,
  acao: string,
  records: readonly SourceRecord[],
  mode: EnqueueMode,
): Promise<Enqueued[]> {
  if (!records.length) return [];
  return ledger.transaction(async (tx) => {
    const now = timestamp();
    const keys = records.map(({ parts }) => parts);
    const known = await knownItems(tx, acao, keys, ledger);
    const inserts: ReturnType<typeof newItem>[] = [];
    const updates: [string, Changes][] = [];

    const results = records.map((record): Enqueued => {
      const chave = record.parts.join('-');
      const item = known.get(JSON.stringify(record.parts));
      if (!item) {
        const created = newItem(acao, record, now);
        inserts.push(created);
        return { token: created.token, chave, outcome: 'enqueued' };
      }
      if (mode === 'changed' && item.digest === record.digest)
        return { token: item.token, chave, outcome: 'unchanged' };
      // A key has one sender. If it is being sent, that sender finds the new version and makes it due.
      const turn = item.situacao === Situacao.sending ? {} : pendingColumns(now);
      const { conteudo, digest, stamp, search } = contentColumns(record);
      updates.push([item.token, { conteudo, digest, stamp, search, ...turn, version: item.version + 1 }]);
      return { token: item.token, chave, outcome: 'enqueued' };
    });

    for (const chunk of chunks(inserts, 100)) await tx.insertInto('wosk_queue').values(chunk).execute();
    await updateItems(tx, updates);
    return results;
  });
}
