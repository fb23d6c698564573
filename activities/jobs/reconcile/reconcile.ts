/** Mends what can safely be mended, then reports what still differs. It posts nothing: it only makes work due. */
import type { Service } from '../../capture/service';
import type { Stores } from '../../capture/stores';
import { isIlliService, type IlliService } from '../../illi/define-service';
import { audit } from '../../ledger/history';
import { paced } from '../../platform/paced';
import { timestamp, type Timestamp } from '../../platform/time';
import { settleWhatProtheusShows } from '../../protheus/evidence';
import { addMissingReceipts } from '../../protheus/receipts';
import { isProtheusService } from '../../protheus/service';
import { Comparison } from './comparison';
import { periodOf, type PeriodOptions } from './period';
import { enqueueChanged, MISSED, rereadErrors, type Run } from './recapture';
import { keepReconciliation, NOTHING_COMPARED, type ErrorCounts, type Reconciliation } from './result';

export interface ReconcileOptions extends PeriodOptions {
  actor: string;
  dryRun?: boolean;
  signal?: AbortSignal;
}

function runOf<S extends Service>(stores: Stores, service: S, options: ReconcileOptions): Run<S> {
  const { actor, signal, dryRun = false } = options;
  return { stores, service, actor, action: 'reconcile', dryRun, signal };
}

export async function reconcile(stores: Stores, service: Service, options: ReconcileOptions): Promise<Reconciliation> {
  return compareWithLinx(stores, service, options, await reviewErrors(stores, service, options));
}

/** The first phase. What Protheus turns out to have is settled before any change in LINX could send it again. */
export async function reviewErrors(stores: Stores, service: Service, options: ReconcileOptions): Promise<ErrorCounts> {
  const run = runOf(stores, service, options);
  const by = { actor: run.actor, action: run.action };
  const settled = isProtheusService(service) ? await settleWhatProtheusShows(stores, service, { ...run, by }) : 0;
  return { ...(await rereadErrors(run)), settled };
}

/** The second phase. It keeps the result of both, for `wosk status`, the report and the panel. */
export async function compareWithLinx(
  stores: Stores,
  service: Service,
  options: ReconcileOptions,
  errors: ErrorCounts,
): Promise<Reconciliation> {
  const { actor, action, dryRun, signal } = runOf(stores, service, options);
  const period = await periodOf(stores, service, options);
  const counts = { missed: 0, ...errors, lacking: 0, flagged: 0, differing: 0 };
  let compared = NOTHING_COMPARED;
  if (isIlliService(service)) counts.missed = await captureMissed(runOf(stores, service, options), period.since);
  if (isProtheusService(service)) {
    if (!dryRun) await addMissingReceipts(stores.ledger, service, signal);
    const found = await new Comparison(runOf(stores, service, options), period.since).result();
    Object.assign(counts, found.counts);
    compared = found.compared;
  }

  const result = { service: service.name, finishedAt: timestamp(), ...period, dryRun, counts, ...compared };
  if (dryRun) return result;
  await stores.ledger.transaction(async (tx) => {
    await keepReconciliation(tx, result);
    await audit(tx, { actor, action, acao: service.name, detail: JSON.stringify({ ...period, ...counts }) });
  });
  return result;
}

async function captureMissed(run: Run<IlliService>, since: Timestamp | null): Promise<number> {
  let missed = 0;
  for await (const records of paced(run.service.missed(run.stores, since), run.signal)) {
    missed += (await enqueueChanged(run, records, MISSED)).length;
  }
  return missed;
}
