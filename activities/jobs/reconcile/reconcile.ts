import type { Telemetry } from '../../platform/telemetry';
import type { Stores } from '../../capture/stores';
import { audit } from '../../ledger/history';
import type { Service } from '../../capture/service';
import { timestamp } from '../../platform/time';
import { Comparison } from './comparison';
import { periodOf, type PeriodOptions } from './period';
import { captureMissed, rereadErrors, type Run } from './recapture';
import { keepReconciliation, type ReconcileCounts, type Reconciliation } from './result';
import { settleUnknownOutcomes } from './unknown-outcomes';

export interface ReconcileOptions extends PeriodOptions {
  actor: string;
  dryRun?: boolean;
  signal?: AbortSignal;
}

/** Mends what can safely be mended, then reports what still differs. It posts nothing: it only makes work due. */
export async function reconcile(stores: Stores, service: Service, options: ReconcileOptions): Promise<Reconciliation> {
  const { actor, signal, dryRun = false } = options;
  const run: Run = { stores, service, actor, action: 'reconcile', dryRun, signal };
  const period = await periodOf(stores, service, options);
  const cupons = service.destination === 'protheus';

  let missed = 0;
  for await (const records of captureMissed(run, period.since)) missed += records.length;
  const errors = await rereadErrors(run);
  const settled = cupons ? await settleUnknownOutcomes(run) : 0;
  const compared = cupons ? await new Comparison(run, period.since).result() : undefined;

  const counts = { missed, ...errors, settled, lacking: compared?.lackingCount ?? 0 };
  const { days = [], lacking = [] } = compared ?? {};
  const result = { service: service.name, finishedAt: timestamp(), ...period, dryRun, counts, days, lacking };
  if (dryRun) return result;
  await stores.ledger.transaction(async (tx) => {
    await keepReconciliation(tx, result);
    const detail = JSON.stringify({ ...period, ...counts });
    await audit(tx, { actor, action: run.action, acao: service.name, detail });
  });
  return result;
}

/** The scheduled run. Its result goes into a history, so it is the counts alone. */
export async function reconcileDaily(
  stores: Stores & Telemetry,
  service: Service,
  signal: AbortSignal,
): Promise<ReconcileCounts> {
  const windowMs = stores.settings.RECONCILE_WINDOW;
  const { counts } = await reconcile(stores, service, { actor: 'schedule', windowMs, signal });
  stores.log[counts.lacking ? 'warn' : 'info']({ service: service.name, ...counts }, 'reconciled');
  return counts;
}
