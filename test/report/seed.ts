import { chunk } from 'es-toolkit';
import { newItem } from '../../activities/ledger/items';
import { updateMonitor } from '../../activities/ledger/monitor';
import { timestamp } from '../../activities/platform/time';

export const HOUR = 3_600_000;
export const ago = (ms) => timestamp(Date.now() - ms);

/** Puts items straight into the ledger: rejected ones, unless their columns say otherwise. */
export async function seedItems({ ledger }, acao, items) {
  const rows = items.map(({ parts, row = {}, ...columns }) => {
    const record = { parts, stamp: null, content: JSON.stringify(row), digest: '', terms: [] };
    const rejected = { situacao: 4, cause: 'rejected', mensagem: 'TES inválida', due_at: null };
    return { ...newItem(acao, record, ago(1000)), ...rejected, ...columns };
  });
  await ledger.transaction(async (tx) => {
    for (const some of chunk(rows, 500)) await tx.insertInto('wosk_queue').values(some).execute();
  });
  await updateMonitor(ledger, acao, { finished_at: timestamp() });
  return rows;
}

export const cupomParts = (n) => ['01SD0001', String(n).padStart(6, '0'), '001', '00012345678', '01'];
