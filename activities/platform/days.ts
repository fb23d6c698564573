import { range } from 'es-toolkit';
import { saoPauloTime } from './time';

/** `YYYY-MM-DD`. */
export type Day = string;

/** Both ends count. */
export interface DayRange {
  since: Day;
  until: Day;
}

const DAY_MS = 86_400_000;

export const today = (): Day => saoPauloTime().slice(0, 10);

export const addDays = (day: Day, days: number): Day =>
  new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);

export const dayCount = ({ since, until }: DayRange): number => (Date.parse(until) - Date.parse(since)) / DAY_MS + 1;

export const daysIn = (days: DayRange): Day[] => range(dayCount(days)).map((offset) => addDays(days.since, offset));

export const isWithin = (day: Day, { since, until }: DayRange): boolean => day >= since && day <= until;
