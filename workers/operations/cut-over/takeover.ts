import type { Context } from '../../setup/context';
import { audit } from '../../../activities/ledger/history';
import { rowsByKeys } from '../../../activities/linx/by-keys';
import { sameKey } from '../../../activities/platform/keys';
import { MOST_LISTED } from '../../../activities/jobs/reconcile/comparison';
import { captureMissed, type Run } from '../../../activities/jobs/reconcile/recapture';
import type { Tally } from '../../../activities/jobs/reconcile/result';
import { plus, saleOf, type Sale } from '../../../activities/jobs/reconcile/totals';
import { protheusCupomFiscal as service } from '../../../activities/services/protheus-cupom-fiscal';
import { labelOf, partsOfCupom, type Cupom } from '../../../activities/services/protheus-cupom-fiscal/cupom';
import { FLAG, HEADER_KEY } from '../../../activities/services/protheus-cupom-fiscal/fields';
import type { SourceRecord } from '../../../activities/ledger/records';
import type { Timestamp } from '../../../activities/platform/time';

export interface Takeover extends Tally {
  since: Timestamp;
  applied: boolean;
  /** The first 10,000. `count` and `total` cover them all. */
  cupons: ({ cupom: string } & Sale)[];
  /** Cupons that nobody has delivered or flagged. They are left to capture. */
  unflagged: number;
}

export interface TakeoverOptions {
  since: Timestamp;
  apply: boolean;
  actor: string;
  signal?: AbortSignal;
}

/** The flagged cupons that neither the ledger nor Protheus has. They predate the start date, so it does not apply. */
export async function takeOver(context: Context, { since, apply, actor, signal }: TakeoverOptions): Promise<Takeover> {
  const run: Run = { stores: context, service, actor, action: 'takeover', dryRun: !apply, signal };
  const result: Takeover = { since, applied: apply, count: 0, total: '0.00', unflagged: 0, cupons: [] };
  const choose = async (records: SourceRecord[]) => {
    const chosen = await flagged(context, records);
    result.unflagged += records.length - chosen.length;
    return chosen;
  };
  for await (const records of captureMissed(run, since, choose)) {
    for (const { parts, content } of records) {
      const sale = saleOf((JSON.parse(content) as Cupom).header);
      Object.assign(result, plus(result, { count: 1, total: sale.total ?? '0' }));
      if (result.count <= MOST_LISTED) result.cupons.push({ cupom: labelOf(parts), ...sale });
    }
  }
  const detail = JSON.stringify({ since, count: result.count, total: result.total });
  if (apply) await audit(context.ledger.db, { actor, action: run.action, acao: service.name, detail });
  return result;
}

/** Whatever capture would not read counts as flagged, and that includes a NULL. */
async function flagged({ linx, settings }: Context, records: SourceRecord[]): Promise<SourceRecord[]> {
  const view = settings.VIEW_CUPOM;
  const query = linx.db.selectFrom(view).select(await linx.select(view, HEADER_KEY));
  const numbers = records.map(({ parts }) => parts.slice(0, 2));
  const rows = await rowsByKeys(linx, HEADER_KEY.slice(0, 2), numbers, (match) =>
    query.where(match).where(FLAG, '=', 0),
  );
  const unflagged = new Set(rows.map((header) => sameKey(partsOfCupom({ header }))));
  return records.filter(({ parts }) => !unflagged.has(sameKey(parts)));
}
