import { setImmediate as nextTurn } from 'node:timers/promises';
import { ACTIVITY_BUDGET_MS, type CaptureCounts } from '../../workflows/contract';
import { checkpoint, readMonitor, updateMonitor } from '../ledger/monitor';
import { messageOf, safeMessage, WoskError } from '../platform/errors';
import { announce } from '../platform/telemetry';
import { cut } from '../platform/text';
import { timestamp } from '../platform/time';
import type { Service } from './service';
import type { Page } from './source';
import type { Stores } from './stores';

export interface CycleHooks {
  /** Called when a page has put work in the ledger. */
  onEnqueued(): void;
  signal: AbortSignal;
}

/** How the monitor's message begins when LINX was read, and refused to set the flag. */
export const FLAG_REFUSED = 'O LINX recusou a marca de captura';

/** The time that one cycle may lose to a refused flag. Each refusal can be a lock timeout, and there is other work. */
const REFUSALS_MS = 5000;
/** What even a quick refusal counts for, which caps how many a cycle causes. */
const LEAST_REFUSAL_MS = 50;

/** Tells LINX of each page that is enqueued. A refusal is kept for the cycle's end, and stops no later page. */
class Acknowledgements {
  refusal: unknown;
  private lostMs = 0;

  async send(page: Page): Promise<void> {
    if (this.lostMs >= REFUSALS_MS) return;
    const started = Date.now();
    await page.acknowledge?.().catch((error) => {
      this.refusal = error;
      this.lostMs += Math.max(LEAST_REFUSAL_MS, Date.now() - started);
    });
  }
}

/** One capture cycle. LINX's own words may quote a row, so they go to the monitor, and the error has only ours. */
export async function runCycle(stores: Stores, service: Service, hooks: CycleHooks): Promise<CaptureCounts> {
  const { ledger } = stores;
  const { name } = service;
  const acknowledgements = new Acknowledgements();
  const failure = (what: string, cause: unknown) =>
    new WoskError(`${what} (${safeMessage(cause)}). "wosk status" has the whole message.`);

  await updateMonitor(ledger, name, { situacao: 'executando' });
  const counts = await capturePages(stores, service, hooks, acknowledgements).catch(async (error) => {
    await updateMonitor(ledger, name, { situacao: 'problema', mensagem: cut(messageOf(error), 2000) });
    throw failure(`The capture of ${name} stopped half-way`, error);
  });

  const { refusal } = acknowledgements;
  const mensagem = refusal ? cut(`${FLAG_REFUSED}: ${messageOf(refusal)}`, 2000) : null;
  await updateMonitor(ledger, name, {
    situacao: refusal ? 'problema' : 'concluido',
    mensagem,
    finished_at: timestamp(),
  });
  if (refusal) throw failure(`LINX refused to flag what ${name} captured, though all of it is in the ledger`, refusal);
  return counts;
}

/** Reads a page, enqueues it and checkpoints, until the source is drained or the cycle's cap is met. */
async function capturePages(stores: Stores, service: Service, hooks: CycleHooks, acknowledgements: Acknowledgements) {
  const { ledger, settings } = stores;
  const { name } = service;
  const counts = { read: 0, enqueued: 0, unchanged: 0, more: false };
  const until = Date.now() + ACTIVITY_BUDGET_MS;
  const { CAPTURE_LIMIT, CAPTURE_PAGES } = settings.of(name);
  let fullPages = 0;

  const monitor = await readMonitor(ledger.db, name);
  let { position } = monitor;
  for await (const page of service.pages(stores, JSON.parse(position) as object, monitor.start_date)) {
    const results = await service.enqueue(stores, page.records, 'changed');
    const enqueued = results.filter(({ outcome }) => outcome === 'enqueued').length;
    counts.read += page.read;
    counts.enqueued += enqueued;
    counts.unchanged += page.read - enqueued;
    if (enqueued) {
      announce('enqueued', name);
      hooks.onEnqueued();
    }
    await acknowledgements.send(page);

    const next = JSON.stringify(page.position);
    const ours = await checkpoint(ledger.db, name, position, next);
    position = next;
    // Only full pages count, or a steady trickle would keep a small cap from ever reaching the late commits.
    if (page.read >= CAPTURE_LIMIT) fullPages++;
    counts.more = !ours || fullPages === CAPTURE_PAGES || Date.now() > until || hooks.signal.aborted;
    if (counts.more) break;
    // SQLite answers without yielding, and requests in flight need their turn.
    await nextTurn();
  }
  return counts;
}
