/** Each day's last closing, so that the panel can show a large period at once, and say as of when. */
import { minBy } from 'es-toolkit';
import { readClosedDays, writeClosedDay } from '../../../activities/ledger/closing';
import type { Ledger } from '../../../activities/ledger/ledger';
import { dayCount, daysIn, type DayRange } from '../../../activities/platform/days';
import { groupBy } from '../../../activities/platform/lists';
import type { Period } from './period';
import { byBranchAndDay, type BranchDay, type Closing } from './result';

type ClosedDay = Omit<Closing, keyof Period>;

/** Protheus may quote the customer in a message, and the purge does not come here. */
const withoutMessages = (day: BranchDay): BranchDay => ({
  ...day,
  findings: day.findings.map((finding) => (finding.kind === 'undelivered' ? { ...finding, detail: '' } : finding)),
});

/** The closing of one branch only updates that branch's part of the days that are stored. */
export function keepClosing(ledger: Ledger, { since, until, branch, ...closing }: Closing): Promise<void> {
  const byDay = groupBy(closing.days.map(withoutMessages), ({ day }) => day);
  return ledger.transaction(async (tx) => {
    const stored = await readClosedDays<ClosedDay>(tx, { since, until });
    for (const day of daysIn({ since, until })) {
      const [old, days] = [stored.get(day), byDay.get(day) ?? []];
      if (old && old.checkedAt > closing.checkedAt) continue;
      if (branch === undefined) await writeClosedDay(tx, day, { ...closing, days } satisfies ClosedDay);
      else if (old) {
        const others = old.days.filter((other) => other.branch !== branch.toUpperCase());
        await writeClosedDay(tx, day, { ...old, days: [...others, ...days] } satisfies ClosedDay);
      }
    }
  });
}

/** A period of all branches, as of its day that was checked longest ago. Nothing unless each day has been checked. */
export async function storedClosing({ db }: Ledger, period: DayRange): Promise<Closing | undefined> {
  const closed = [...(await readClosedDays<ClosedDay>(db, period)).values()];
  const oldest = minBy(closed, ({ checkedAt }) => Date.parse(checkedAt));
  if (!oldest || closed.length < dayCount(period)) return undefined;
  return {
    ...period,
    ...oldest,
    view: closed.find(({ view }) => view !== 'believed')?.view ?? 'believed',
    compared: closed.find(({ compared }) => compared !== 'every field')?.compared ?? 'every field',
    days: closed.flatMap(({ days }) => days).sort(byBranchAndDay),
  };
}
