import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../capture/stores';
import { unseen } from '../../capture/unseen';
import { audit } from '../../ledger/history';
import { itemPages } from '../../ledger/items';
import type { Service } from '../../capture/service';
import type { SourceRecord } from '../../ledger/records';
import { timestamp } from '../../platform/time';
import { paced } from '../../platform/paced';

/** The audit's detail for a record that capture had missed. */
export const MISSED = 'Não havia sido capturado';

/** One walk over a service on someone's behalf. */
export interface Run<S extends Service = Service> {
  stores: Stores;
  service: S;
  /** For the audit. */
  actor: string;
  action: string;
  /** Counts what would be done, and writes nothing. */
  dryRun: boolean;
  signal?: AbortSignal;
}

/** Gives the records that it enqueued, or would have. */
export async function enqueueChanged(
  run: Run,
  records: readonly SourceRecord[],
  detail: string,
): Promise<SourceRecord[]> {
  const { stores, service, actor, action } = run;
  if (run.dryRun) return unseen(stores, service, records);
  const results = await service.enqueue(stores, records, 'changed');
  const tokens = results.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token);
  await audit(stores.ledger.db, { actor, action, acao: service.name, detail }, tokens);
  return records.filter((_, i) => results[i]?.outcome === 'enqueued');
}

/** Reads each 4 from LINX again. An unchanged one keeps its error, so that a rejection is not sent every day. */
export async function rereadErrors(run: Run): Promise<{ reread: number; changed: number }> {
  const { stores, service } = run;
  const counts = { reread: 0, changed: 0 };
  const errors = { acao: service.name, situacao: Situacao.error, until: timestamp() };
  for await (const page of paced(itemPages(stores.ledger.db, errors, ['partes', 'cause']), run.signal)) {
    // Protheus may have these, so no change in LINX could send them again.
    const items = page.filter(({ cause }) => cause !== 'outcome unknown');
    const records = new Set([...(await service.reread(stores, items)).values()].flat());
    counts.reread += items.length;
    counts.changed += (await enqueueChanged(run, [...records], 'Corrigido no LINX')).length;
  }
  return counts;
}
