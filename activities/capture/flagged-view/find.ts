import { partsOfItem } from '../../ledger/items';
import type { SourceRecord } from '../../ledger/records';
import type { Item } from '../../ledger/tables';
import type { Row } from '../../linx/linx';
import { sameKey, type Parts } from '../../platform/keys';
import { groupBy } from '../../platform/lists';
import { PARTS_IN_SQL, rowsByKey, viewRows, type LinxReader } from '../views';
import type { FlaggedViewOptions } from './options';
import { recordsOf, storedKey } from './records';

const MOST_PIECES = 10;

/** A record can be named by this many parts of its key. */
const partsNeeded = ({ numberParts, key }: FlaggedViewOptions): number => numberParts ?? key.length;

export function keyProblem(options: FlaggedViewOptions, typed: string): string | undefined {
  const [pieces, needed] = [typed.split('-'), partsNeeded(options)];
  const begins = pieces.slice(0, PARTS_IN_SQL).every(Boolean);
  if (begins && pieces.length >= needed && pieces.length <= MOST_PIECES && typed.length <= 255) return undefined;
  const optional = options.key.slice(needed).join('-');
  return `expected ${options.key.slice(0, needed).join('-')}${optional && `, and then ${optional} if you wish`}`;
}

/** A part may hold a hyphen, so these are all the ways in which some pieces could begin with `count` parts. */
function readings(pieces: readonly string[], count: number): Parts[] {
  if (!count) return [[]];
  return pieces.flatMap((_, last) =>
    readings(pieces.slice(last + 1), count - 1).map((rest) => [pieces.slice(0, last + 1).join('-'), ...rest]),
  );
}

/** A key has about ten readings, so the unlikely ones are tried only for the keys that the plain one does not find. */
export async function findRecords(options: FlaggedViewOptions, reader: LinxReader, typed: readonly string[]) {
  const plainly = await findAs(options, reader, typed, (pieces, count) => [pieces.slice(0, count)]);
  const missing = typed.filter((key) => !plainly.has(key));
  return new Map([...plainly, ...(await findAs(options, reader, missing, readings))]);
}

async function findAs(
  options: FlaggedViewOptions,
  reader: LinxReader,
  typed: readonly string[],
  read: typeof readings,
) {
  const columns = options.key.slice(0, PARTS_IN_SQL);
  const starts = typed.flatMap((key) => read(key.split('-'), columns.length));
  const namesOf = (parts: Parts): string[] =>
    parts
      .map((_, i) =>
        parts
          .slice(0, i + 1)
          .join('-')
          .toUpperCase(),
      )
      .slice(partsNeeded(options) - 1);
  const wanted = new Set(typed.map((key) => key.toUpperCase()));
  const isWanted = (header: Row) => namesOf(storedKey(header, options.key)).some((name) => wanted.has(name));
  const records = await recordsOf(options, reader, (await viewRows(reader, options, columns, starts)).filter(isWanted));
  const named = groupBy(
    records.flatMap((record) => namesOf(record.parts).map((name) => ({ name, record }))),
    ({ name }) => name,
  );
  return withoutEmpty(typed.map((key) => [key, (named.get(key.toUpperCase()) ?? []).map(({ record }) => record)]));
}

/** Reads by the document's number, whatever the flag, so that a record is found under a corrected key too. */
export async function rereadRecords(
  options: FlaggedViewOptions,
  reader: LinxReader,
  items: readonly Pick<Item, 'token' | 'partes'>[],
): Promise<Map<string, SourceRecord[]>> {
  const numbered = await recordsByNumber(options, reader, items.map(partsOfItem));
  const recordsFor = (parts: Parts): SourceRecord[] => {
    const records = numbered(parts);
    const own = records.find((record) => sameKey(record.parts) === sameKey(parts));
    if (!own) return records;
    const corrects = ({ fiscalKey, stamp }: SourceRecord) =>
      fiscalKey && fiscalKey === own.fiscalKey && (stamp ?? '') > (own.stamp ?? '');
    return [own, ...records.filter(corrects)];
  };
  return withoutEmpty(items.map((item) => [item.token, recordsFor(partsOfItem(item))]));
}

async function recordsByNumber(options: FlaggedViewOptions, reader: LinxReader, keys: readonly Parts[]) {
  const length = partsNeeded(options);
  const numberOf = (parts: Parts) => sameKey(parts.slice(0, length));
  const headersOf = await rowsByKey(reader, options, keys, length);
  const records = await recordsOf(options, reader, [...new Set(keys.flatMap(headersOf))]);
  const groups = groupBy(records, ({ parts }) => numberOf(parts));
  return (parts: Parts): SourceRecord[] => groups.get(numberOf(parts)) ?? [];
}

const withoutEmpty = (entries: [string, SourceRecord[]][]) => new Map(entries.filter(([, records]) => records.length));
