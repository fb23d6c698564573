import { dayCount, today, type DayRange } from '../../../activities/platform/days';

export interface Period extends DayRange {
  /** Unset, every branch. */
  branch?: string;
}

export const LONGEST_PERIOD = 366;

export type PeriodProblem = 'backwards' | 'future' | 'too long';

/** Days that have yet to come hold nothing to close, so a period ends today at the latest. */
export const upToToday = <P extends DayRange>(period: P): P =>
  period.until > today() ? { ...period, until: today() } : period;

export function problemOf(period: DayRange): PeriodProblem | undefined {
  if (period.since > period.until) return 'backwards';
  if (period.since > today()) return 'future';
  return dayCount(upToToday(period)) > LONGEST_PERIOD ? 'too long' : undefined;
}
