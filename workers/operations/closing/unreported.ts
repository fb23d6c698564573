/** What no system reports, as it is about sales that are nowhere: gaps in a série's numbers, and silent shops. */
import type { Stores } from '../../../activities/capture/stores';
import { dismissalsIn } from '../../../activities/ledger/closing';
import { addDays, isWithin } from '../../../activities/platform/days';
import { groupBy } from '../../../activities/platform/lists';
import {
  countSales,
  findGaps,
  findSilentDays,
  HABIT_DAYS,
  type SummedSerieDay,
} from '../../../activities/services/protheus-cupom-fiscal';
import type { Period } from './period';
import type { PlacedFinding } from './result';

/** `inPeriod` is all that LINX has of the period. */
export async function findUnreported(stores: Stores, period: Period, inPeriod: readonly SummedSerieDay[]) {
  const [since, until] = [addDays(period.since, -HABIT_DAYS), addDays(period.until, HABIT_DAYS)];
  const margins = [
    { since, until: addDays(period.since, -1) },
    { since: addDays(period.until, 1), until },
  ];
  const around = await countSales(stores, margins, period.branch);
  const groups = [...inPeriod, ...around];
  const dismissals = groupBy(await dismissalsIn(stores.ledger.db, { since, until }), ({ branch }) => branch);

  const gaps = (await findGaps(stores, groups, period)).flatMap(({ days, ...gap }) => {
    // What is left of a gap that has since been partly filled stays dismissed.
    const { reason } =
      dismissals
        .get(gap.branch)
        ?.find(
          ({ kind, serie, first_number: first, last_number: last }) =>
            kind === 'gap' && serie === gap.serie && (first ?? 0) <= gap.first && (last ?? 0) >= gap.last,
        ) ?? {};
    return days
      .filter((day) => isWithin(day, period))
      .map((day): PlacedFinding => ({ kind: 'gap', ...gap, day, dismissed: reason !== undefined, reason }));
  });
  const silences = findSilentDays(groups, period).map((silent): PlacedFinding => {
    const { reason } =
      dismissals.get(silent.branch)?.find(({ kind, day }) => kind === 'silent' && day === silent.day) ?? {};
    return { kind: 'silent', ...silent, dismissed: reason !== undefined, reason };
  });
  return { findings: [...gaps, ...silences], salesAround: around.length > 0 };
}
