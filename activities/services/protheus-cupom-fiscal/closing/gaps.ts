/** Numbers that a série skipped. Each is a sale that never reached LINX, or a number that was voided. */
import { maxBy, minBy, range, sumBy, uniq } from 'es-toolkit';
import { CUPOM_SERVICE } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { itemsWith, partsOfItem } from '../../../ledger/items';
import { isWithin, type Day, type DayRange } from '../../../platform/days';
import { sameKey } from '../../../platform/keys';
import { groupBy } from '../../../platform/lists';
import { keyOf } from '../cupom';
import { numbersOf, type SerieDay } from './linx-sales';

/** Consecutive numbers, all used on one day. */
export interface Run {
  first: number;
  last: number;
  day: Day;
}

export interface Skipped {
  first: number;
  last: number;
  /** The days on which a missing sale may have been made. */
  days: Day[];
}

export type Gap = Skipped & Pick<SerieDay, 'branch' | 'serie'>;

/** More than this is no loss of sales, but a new numbering or a mistyped number. */
const LONGEST_GAP = 1000;

const sizeOf = ({ first, last }: Pick<Run, 'first' | 'last'>): number => last - first + 1;

export const isJump = (gap: Pick<Skipped, 'first' | 'last'>): boolean => sizeOf(gap) > LONGEST_GAP;

/** What lies between the runs of one série, in any order of days. */
export function skippedBetween(runs: readonly Run[]): Skipped[] {
  const skipped: Skipped[] = [];
  const all = sumBy(runs, sizeOf);
  let below = 0;
  let before: Run | undefined;
  for (const after of runs.toSorted((a, b) => a.first - b.first)) {
    if (before && after.first > before.last + 1) {
      const numbers = { first: before.last + 1, last: after.first - 1 };
      // A jump belongs to the day that made it. One that goes back in time is a stray number, on its smaller side.
      const jumpedOn = before.day > after.day && below < all / 2 ? before.day : after.day;
      skipped.push({ ...numbers, days: isJump(numbers) ? [jumpedOn] : uniq([before.day, after.day]).sort() });
    }
    if (!before || after.last > before.last) before = after;
    below += sizeOf(after);
  }
  return skipped;
}

/** The gaps that touch a period. `groups` must also hold the days around it, to show a gap at either end. */
export async function findGaps(stores: Stores, groups: readonly SerieDay[], period: DayRange): Promise<Gap[]> {
  const numbered = groups.filter(({ numbers }) => numbers > 0);
  const gaps: Gap[][] = [];
  for (const ofSerie of groupBy(numbered, ({ branch, serie }) => sameKey([branch, serie])).values()) {
    const [{ branch, serie }] = ofSerie;
    const inPeriod = (runs: readonly Run[]) =>
      skippedBetween(runs).filter(({ days }) => days.some((day) => isWithin(day, period)));
    const runs = await runsOf(stores, ofSerie, period);
    const known = await runsInLedger(stores, ofSerie[0], inPeriod(runs));
    gaps.push(inPeriod([...runs, ...known]).map((skipped) => ({ ...skipped, branch, serie })));
  }
  return gaps.flat();
}

/** A day that skipped nothing is one run. Only the others have their numbers read, where those could matter. */
async function runsOf(stores: Stores, groups: readonly SerieDay[], period: DayRange): Promise<Run[]> {
  const own = groups.filter(({ day }) => isWithin(day, period));
  const [least, greatest] = [minBy(own, ({ first }) => first), maxBy(own, ({ last }) => last)];
  if (!least || !greatest) return [];
  const mustBeRead = (group: SerieDay) =>
    group.numbers < sizeOf(group) && group.last >= least.first && group.first <= greatest.last;
  const read = await numbersOf(stores, groups.filter(mustBeRead));
  return [
    ...groups.filter((group) => !mustBeRead(group)),
    ...read.map(({ number, day }) => ({ first: number, last: number, day })),
  ];
}

/** A cupom that has left LINX, or has no date there, is a difference of its own and no gap. */
async function runsInLedger({ ledger }: Stores, group: SerieDay, gaps: readonly Skipped[]): Promise<Run[]> {
  const width = group.spelled.firstDoc?.length ?? 0;
  const missing = new Map(
    gaps
      .filter((gap) => !isJump(gap))
      .flatMap(({ first, last, days: [day = ''] }) => range(first, last + 1).map((number) => [number, day] as const)),
  );
  const docs = [...missing.keys()].flatMap((number) => [String(number), String(number).padStart(width, '0')]);
  return (await itemsWith(ledger.db, 'document', docs, ['acao', 'partes'])).flatMap((item) => {
    const { filial, doc, serie } = keyOf(partsOfItem(item));
    const isOfSerie = item.acao === CUPOM_SERVICE && sameKey([filial, serie]) === sameKey([group.branch, group.serie]);
    return isOfSerie ? { first: Number(doc), last: Number(doc), day: missing.get(Number(doc)) ?? '' } : [];
  });
}
