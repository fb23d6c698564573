import { WoskError } from '../errors';
import { parseDate } from '../services/loja-cliente/pdv/fields';
import { epochOf, saoPauloTime, timestamp, type Timestamp } from '../time';

const ZONE = /(?<=:\d\d(?:\.\d+)?)(?:Z|([+-])(\d\d):?(\d\d))$/;
const DAY_MS = 86_400_000;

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
  const zone = ZONE.exec(text);
  if (!zone) return digits;
  const [, sign = '+', hours = 0, minutes = 0] = zone;
  return saoPauloTime(epochOf(digits) - Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * 60_000);
}

/** The end of a range: a day typed without a time counts whole. */
export function parseTypedEnd(typed: string): Timestamp {
  const start = parseTypedDate(typed);
  return /\d[:h]/i.test(typed) ? start : timestamp(epochOf(start) + DAY_MS - 1);
}

/** The ledger's time, which is UTC, for a wall-clock time of São Paulo. */
export function ledgerTime(wallClock: Timestamp): Timestamp {
  const digits = epochOf(wallClock);
  const offsetAt = (instant: number) => instant - epochOf(saoPauloTime(instant));
  return timestamp(digits + offsetAt(digits + offsetAt(digits)));
}
