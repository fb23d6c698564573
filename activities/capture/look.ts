import { checkpoint, readMonitor, updateMonitor } from '../ledger/monitor';
import { paced } from '../platform/paced';
import { timestamp } from '../platform/time';
import type { Service } from './service';
import type { Stores } from './stores';
import { unseen } from './unseen';

/**
 * Reads what a cycle would, and stops at the first page that gives a cycle something to do. If there is none, the
 * look counts as a finished capture, and Temporal is spared a workflow.
 */
export async function needsCycle(stores: Stores, service: Service, signal?: AbortSignal): Promise<boolean> {
  const { ledger } = stores;
  const monitor = await readMonitor(ledger.db, service.name);
  if (monitor.situacao !== 'concluido') return true;

  let { position } = monitor;
  for await (const page of paced(service.pages(stores, JSON.parse(position) as object, monitor.start_date), signal)) {
    const needsFlag = page.acknowledge !== undefined && page.records.length > 0;
    if (needsFlag || (await unseen(stores, service, page.records)).length) return true;
    const next = JSON.stringify(page.position);
    // A cycle or an operator has moved the position meanwhile.
    if (next !== position && !(await checkpoint(ledger.db, service.name, position, next))) return false;
    position = next;
  }
  await updateMonitor(ledger, service.name, { finished_at: timestamp() });
  return false;
}
