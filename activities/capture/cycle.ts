import { setImmediate as breathe } from 'node:timers/promises';
import { ACTIVITY_BUDGET_MS, type CaptureCounts } from '../../workflows/contract';
import type { Stores } from './stores';
import { messageOf } from '../platform/errors';
import { checkpoint, readMonitor, updateMonitor } from '../ledger/monitor';
import type { Service } from './service';
import { cut } from '../platform/text';
import { timestamp } from '../platform/time';

export interface CycleHooks {
  /** Called when a page has put work in the ledger. */
  onEnqueued(): void;
  signal: AbortSignal;
}

/** One capture cycle: read a page, enqueue it, checkpoint, until the source is drained or the cycle's cap is met. */
export async function runCycle(stores: Stores, service: Service, hooks: CycleHooks): Promise<CaptureCounts> {
  const { ledger, settings } = stores;
  const { name } = service;
  const counts = { read: 0, enqueued: 0, unchanged: 0, more: false };
  const until = Date.now() + ACTIVITY_BUDGET_MS;
  const { CAPTURE_LIMIT, CAPTURE_PAGES } = settings.of(name);
  let fullPages = 0;
  // LINX's refusal of the flag is reported, but must not stop the pages behind it.
  let refusal: string | null = null;

  await updateMonitor(ledger, name, { situacao: 'executando' });
  try {
    const monitor = await readMonitor(ledger.db, name);
    let { position } = monitor;
    for await (const page of service.pages(stores, JSON.parse(position) as object, monitor.start_date)) {
      const results = await service.enqueue(stores, page.records, 'changed');
      const enqueued = results.filter(({ outcome }) => outcome === 'enqueued').length;
      counts.read += page.read;
      counts.enqueued += enqueued;
      counts.unchanged += page.read - enqueued;
      if (enqueued) hooks.onEnqueued();
      await page.acknowledge?.().catch((error) => (refusal = `O LINX recusou a marca de captura: ${messageOf(error)}`));

      const next = JSON.stringify(page.position);
      const ours = await checkpoint(ledger.db, name, position, next);
      position = next;
      // Only full pages count, or a steady trickle would keep a small cap from ever reaching the late commits.
      if (page.read >= CAPTURE_LIMIT) fullPages++;
      counts.more = !ours || fullPages === CAPTURE_PAGES || Date.now() > until || hooks.signal.aborted;
      if (counts.more) break;
      // SQLite answers without yielding, and requests in flight need their turn.
      await breathe();
    }
  } catch (error) {
    await updateMonitor(ledger, name, { situacao: 'problema', mensagem: cut(messageOf(error), 2000) });
    throw error;
  }
  const situacao = refusal ? 'problema' : 'concluido';
  await updateMonitor(ledger, name, { situacao, mensagem: refusal && cut(refusal, 2000), finished_at: timestamp() });
  return counts;
}
