import { DateTime } from 'luxon';

/** `YYYY-MM-DD HH:mm:ss.SSS`. The ledger's are UTC; LINX's are the wall clock of its server. */
export type Timestamp = string;

export function timestamp(epochMs: number = Date.now()): Timestamp {
  return new Date(epochMs).toISOString().slice(0, 23).replace('T', ' ');
}

/** Reads the digits as UTC, so that arithmetic on wall-clock text does not depend on `TZ`. */
export function epochOf(time: Timestamp): number {
  return Date.parse(`${time.replace(' ', 'T')}Z`);
}

const SAO_PAULO = { zone: 'America/Sao_Paulo', locale: 'en-US' };

/** The wall clock of São Paulo at an instant. */
export function saoPauloTime(epochMs: number = Date.now()): Timestamp {
  return DateTime.fromMillis(epochMs, SAO_PAULO).toFormat('yyyy-MM-dd HH:mm:ss.SSS');
}

/** The ledger's time, which is UTC, for a wall-clock time of São Paulo. */
export function ledgerTime(wallClock: Timestamp): Timestamp {
  return timestamp(DateTime.fromSQL(wallClock, SAO_PAULO).toMillis());
}

/** A ledger time as people read it: `dd/mm/YYYY HH:mm:ss` in São Paulo. */
export function displayTime(time: Timestamp): string {
  return DateTime.fromMillis(epochOf(time), SAO_PAULO).toFormat('dd/MM/yyyy HH:mm:ss');
}

/** `YYYY-MM-DD` as people read it. */
export const displayDay = (day: string): string => day.split('-').reverse().join('/');

/** `45 s`, `12 min`, `3 h 5 min`, `4 d 2 h`: the same in English and in Portuguese. */
export function span(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return `${Math.max(0, Math.floor(ms / 1000))} s`;
  if (minutes < 60) return `${minutes} min`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export const ageOf = (time: Timestamp): string => span(Date.now() - epochOf(time));

/** Doubles from `first` with each failure, up to `most`. */
export function backoff(failures: number, first: number, most: number): number {
  return Math.min(most, first * 2 ** Math.max(0, failures - 1));
}

/** Node takes a timer of more than 24 days for one of a millisecond, so a longer wait is cut to that many days. */
export const timerMs = (ms: number): number => Math.min(ms, 2 ** 31 - 1);
