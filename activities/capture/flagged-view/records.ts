import { digestOf, type SourceRecord } from '../../ledger/records';
import { partsOf } from '../../linx/by-keys';
import type { Row } from '../../linx/linx';
import { sameKey, type Parts } from '../../platform/keys';
import { groupBy } from '../../platform/lists';
import { STAMP } from '../stamped-source';
import { rowsByKey, type LinxReader } from '../views';
import type { Flagged, FlaggedViewOptions } from './options';

/** Five parts of this length fit the ledger's key. */
export const PART_LENGTH = 48;

export const fitsKey = (part: string): boolean => part.length <= 8 || JSON.stringify(part).length - 2 <= PART_LENGTH;

/** A part that the ledger cannot hold gets a stand-in, so that its record is stored and refused, and stops no other. */
export function keyPart(part: string): string {
  return fitsKey(part) ? part : `${part.replace(/\W/g, '').slice(0, 20)}~${digestOf(part).slice(0, 20)}`;
}

export const storedKey = (header: Row, key: readonly string[]): string[] => partsOf(header, key).map(keyPart);

export const stampOf = (header: Row): string | null => header[STAMP]?.slice(0, 30) ?? null;

const textOf = (row: Row): string => JSON.stringify(Object.values(row));

function rowsIn(value: unknown): Row[] {
  if (typeof value !== 'object' || value === null) return [];
  const children = Object.values(value) as unknown[];
  const isRow = !Array.isArray(value) && children.every((child) => typeof child === 'string' || child === null);
  return isRow ? [value as Row] : children.flatMap(rowsIn);
}

export function toRecord(
  options: Pick<FlaggedViewOptions, 'key' | 'searched' | 'fiscalKey'>,
  record: Flagged,
): SourceRecord {
  const { header } = record;
  return {
    parts: storedKey(header, options.key),
    stamp: stampOf(header),
    content: JSON.stringify(record),
    // The views give lines in no fixed order, and another order is not a change.
    digest: digestOf(rowsIn(record).map(textOf).sort().join()),
    terms: partsOf(header, options.searched ?? []),
    fiscalKey: options.fiscalKey?.(header),
  };
}

/** One for each key. A row that a view merely repeats is one header; rows that differ are all kept, to be reported. */
function byKey(headers: readonly Row[], key: readonly string[]): Flagged[] {
  const withoutStamp = (header: Row) => textOf({ ...header, [STAMP]: null });
  return [...groupBy(headers, (header) => sameKey(partsOf(header, key))).values()].map((group) => {
    if (group.length === 1) return { header: group[0] };
    const sorted = group.toSorted((a, b) => (textOf(a) < textOf(b) ? -1 : 1));
    const [header = group[0], ...otherHeaders] = new Map(sorted.map((row) => [withoutStamp(row), row])).values();
    return otherHeaders.length ? { header, otherHeaders } : { header };
  });
}

/** Adds their lines to these headers, with one query for each view. They must be all the headers of their keys. */
export async function recordsOf(options: FlaggedViewOptions, reader: LinxReader, rows: readonly Row[]) {
  const records = byKey(rows, options.key);
  const headers = records.map(({ header }) => header);
  const keyOf = (header: Row): Parts => partsOf(header, options.key);
  const lookUps = Object.entries(options.lines ?? {}).map(async ([name, lines]) => {
    if ('lookUp' in lines) return [name, await lines.lookUp(reader, headers)] as const;
    const rowsOf = await rowsByKey(reader, lines, headers.map(keyOf));
    return [name, (header: Row) => rowsOf(keyOf(header))] as const;
  });
  const linesOf = await Promise.all(lookUps);
  return records.map((record) => {
    const lines = linesOf.map(([name, of]) => [name, of(record.header)] as const);
    return toRecord(options, { ...record, ...Object.fromEntries(lines) });
  });
}
