import { DateTime } from 'luxon';
import { WoskError } from './errors';
import { epochOf, saoPauloTime, timestamp, type Timestamp } from './time';

const CLOCK = String.raw`(?:[T ](?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?`;
const DATE_FORMS = [
  String.raw`(?<year>\d{4})(?<mark>[-/]?)(?<month>\d\d)\k<mark>(?<day>\d\d)`,
  String.raw`(?<day>\d\d?)(?<mark>[-/.])(?<month>\d\d?)\k<mark>(?<year>\d{4})`,
].map((date) => new RegExp(`^${date}${CLOCK}$`));
/** Where SQL Server's `datetime` begins. */
const FIRST_YEAR = 1753;
const ZONE = /(?<=:\d\d(?:\.\d+)?)(?:Z|[+-]\d\d:?\d\d)$/;
const DAY_MS = 86_400_000;

/** The digits as typed. A zone is ignored: converting would move a birthday to the day before. */
export function parseDate(typed: string): Timestamp | undefined {
  const parts = DATE_FORMS.map((form) => form.exec(typed)?.groups).find(Boolean);
  if (!parts || Number(parts.year) < FIRST_YEAR) return undefined;
  const { year, month = '', day = '', hour = '00', minute = '00', second = '00' } = parts;
  const time = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')} ${hour}:${minute}:${second}.000`;
  const epoch = epochOf(time);
  return !Number.isNaN(epoch) && timestamp(epoch) === time ? time : undefined;
}

/** `2026-03-31`, `31/03/2026` or either with a time, as the wall clock of São Paulo. A stated zone is converted. */
export function parseTypedDate(typed: string): Timestamp {
  const text = typed
    .trim()
    .replace(/,?\s+/, ' ')
    .replace(/(?<= \d\d?)h(\d\d)?$/i, (_, minutes: string = '00') => `:${minutes}`)
    .replace(/ (\d):/, ' 0$1:');
  const digits = parseDate(text);
  if (!digits) {
    const forms = '2026-03-31 or 31/03/2026 (day first, the year in full), with a time such as 14:30 if you wish';
    throw new WoskError(`"${typed.slice(0, 40)}" is not a date. Write ${forms}.`);
  }
  const zone = ZONE.exec(text)?.[0];
  return zone ? saoPauloTime(DateTime.fromSQL(digits + zone).toMillis()) : digits;
}

/** The end of a range: a day typed without a time counts whole. */
export function parseTypedEnd(typed: string): Timestamp {
  const start = parseTypedDate(typed);
  return /\d[:h]/i.test(typed) ? start : timestamp(epochOf(start) + DAY_MS - 1);
}
