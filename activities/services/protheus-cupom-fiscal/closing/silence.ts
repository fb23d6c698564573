/** Days on which a shop sold nothing, though by its own habit it should have. */
import { range, sumBy } from 'es-toolkit';
import { addDays, daysIn, today, type Day, type DayRange } from '../../../platform/days';
import { groupBy } from '../../../platform/lists';
import type { SerieDay } from './linx-sales';

/** A shop's habit is judged from this many days before a day, and as many after it. */
export const HABIT_DAYS = 28;
/** A shop that usually makes this many sales does not make none by chance. */
const BUSY_DAY = 5;
/** A quieter shop must have sold on this share of the days that it opens, and on no fewer than `FEWEST_DAYS`. */
const REGULAR_SHARE = 0.9;
const FEWEST_DAYS = 5;

export interface SilentDay {
  branch: string;
  day: Day;
  /** The shop's median number of sales on that day of the week. */
  usual: number;
}

const weekday = (offset: number): number => ((offset % 7) + 7) % 7;

/**
 * How many sales were to be expected on a day that had none: 0 if the shop's habit explains it.
 * `salesOn` gives the sales of the day that is so many days later.
 */
export function expectedSales(salesOn: (offset: number) => number): number {
  const selling = range(-HABIT_DAYS, HABIT_DAYS + 1).filter(salesOn);
  const [before, after] = [selling.filter((offset) => offset < 0), selling.filter((offset) => offset > 0)];
  // A shop that has yet to open, or closed long ago.
  if (!before.length) return 0;

  // The silence itself says nothing of the habit, however long it lasts.
  const habit = [before, after].flatMap((days) => range(days[0] ?? 0, (days.at(-1) ?? -1) + 1));
  const alike = habit.filter((offset) => weekday(offset) === 0).map(salesOn);
  const usual = alike.sort((a, b) => a - b)[Math.floor((alike.length - 1) / 2)] ?? 0;

  const openOn = new Set(selling.map(weekday));
  const openDays = habit.filter((offset) => openOn.has(weekday(offset))).length;
  const isRegular = selling.length >= Math.max(FEWEST_DAYS, REGULAR_SHARE * openDays);
  return usual >= BUSY_DAY || isRegular ? usual : 0;
}

/** `groups` must also hold the `HABIT_DAYS` around the period. Today is not over, so it is never silent. */
export function findSilentDays(groups: readonly SerieDay[], period: DayRange): SilentDay[] {
  const days = daysIn(period).filter((day) => day < today());
  return [...groupBy(groups, ({ branch }) => branch)].flatMap(([branch, ofBranch]) => {
    const byDay = groupBy(ofBranch, ({ day }) => day);
    const salesOn = (day: Day) => sumBy(byDay.get(day) ?? [], ({ count }) => count);
    return days
      .filter((day) => !byDay.has(day))
      .map((day) => ({ branch, day, usual: expectedSales((offset) => salesOn(addDays(day, offset))) }))
      .filter(({ usual }) => usual > 0);
  });
}
