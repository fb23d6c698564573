import type { Stores } from '../../../activities/capture/stores';
import { enqueueChanged, MISSED, type Run } from '../../../activities/jobs/reconcile/recapture';
import { forgetFlagged, MOST_LISTED, type ListedSale, type Tally } from '../../../activities/jobs/reconcile/result';
import { listedSale, strangersAmong } from '../../../activities/jobs/reconcile/strangers';
import { plus } from '../../../activities/jobs/reconcile/totals';
import { audit } from '../../../activities/ledger/history';
import { WoskError } from '../../../activities/platform/errors';
import { paced } from '../../../activities/platform/paced';
import type { Timestamp } from '../../../activities/platform/time';
import { isViewBelievable } from '../../../activities/protheus/evidence';
import { protheusView, type ProtheusService } from '../../../activities/protheus/service';

/** What a message calls the view of what Protheus has. */
export const viewNameOf = ({ name, definition }: ProtheusService): string =>
  definition.alreadyThere?.setting ?? `The alreadyThere view of ${name}`;

export interface Takeover extends Tally {
  since: Timestamp;
  applied: boolean;
  /** The first 10,000. `count` and `total` cover them all. */
  cupons: ListedSale[];
  /** Records that nobody has delivered or flagged. They are left to capture. */
  unflagged: number;
  /** False where the site has no view of what Protheus has. */
  checkedInProtheus: boolean;
}

export interface TakeoverOptions {
  since: Timestamp;
  apply: boolean;
  actor: string;
  signal?: AbortSignal;
}

/** The flagged records that neither the ledger nor Protheus has. They predate the start date, so it does not apply. */
export async function takeOver(stores: Stores, service: ProtheusService, options: TakeoverOptions): Promise<Takeover> {
  const { since, apply, actor, signal } = options;
  const view = viewNameOf(service);
  if (!(await isViewBelievable(stores, service, signal))) {
    throw new WoskError(
      `${view} lists none of the ${service.noun.many} that the ledger has delivered, so it cannot tell ` +
        'which ones Protheus lacks. Mend the view, or wait for it to load. Nothing was changed.',
    );
  }
  const { db } = stores.ledger;
  const checkedInProtheus = !!protheusView(service, stores.settings);
  if (apply && !checkedInProtheus) {
    throw new WoskError(
      `${view} is none, so what another program delivered would be posted again. Import PHP's queue with ` +
        `--from, or give "wosk capture" the keys of the ${service.noun.many} that Protheus lacks. Nothing was changed.`,
    );
  }
  const run: Run = { stores, service, actor, action: 'takeover', dryRun: !apply, signal };
  const result: Takeover = {
    since,
    applied: apply,
    count: 0,
    total: '0.00',
    unflagged: 0,
    cupons: [],
    checkedInProtheus,
  };
  for await (const records of paced(service.all(stores, since), signal)) {
    const { flagged, unflagged } = await strangersAmong(stores, service, records);
    result.unflagged += unflagged.length;
    const taken = (await enqueueChanged(run, flagged, MISSED)).map((record) => listedSale(service, record));
    for (const sale of taken) {
      Object.assign(result, plus(result, { count: 1, total: sale.total ?? '0' }));
      if (result.count <= MOST_LISTED) result.cupons.push(sale);
    }
    const numbers = taken.map(({ cupom }) => cupom);
    if (apply) await forgetFlagged(db, service.name, numbers);
  }
  const detail = JSON.stringify({ since, count: result.count, total: result.total });
  if (apply) await audit(db, { actor, action: run.action, acao: service.name, detail });
  return result;
}
