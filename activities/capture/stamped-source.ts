import { sql, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { Stores } from './stores';
import { WoskError } from '../platform/errors';
import { knownItems, storableKey } from '../ledger/items';
import { partsOf, refs, rowsByKeys } from '../linx/by-keys';
import type { Linx, Row } from '../linx/linx';
import { groupBy } from '../platform/lists';
import type { Page } from './source';
import type { SourceRecord } from '../ledger/records';
import { epochOf, timestamp, type Timestamp } from '../platform/time';

export const STAMP = 'DATA_PARA_TRANSFERENCIA';

export type Query = SelectQueryBuilder<Record<string, Record<string, unknown>>, string, object>;

/** A LINX table whose rows are stamped when they change. */
export interface StampedTable {
  name: string;
  table: string;
  key: readonly string[];
  /** They include the key and the stamp. */
  columns: readonly string[];
  /** Adds look-ups to the query. The table's alias is `SRC`. */
  join?(query: Query, linx: Linx): Query;
}

/** A stamp, then the key's parts. The stamp alone means "from this time on". */
type Cursor = readonly (string | null)[];

export interface StampedPosition {
  cursor?: Cursor;
  /** Late commits are looked for from this time on. It trails the clock of the last whole sweep by the overlap. */
  floor?: Timestamp;
  /** A sweep that a cycle's cap cut short. */
  sweep?: { after: Cursor; nextFloor: Timestamp };
}

/** Keys and stamps are light, so their pages are longer. */
const KEY_PAGE_FACTOR = 4;

const valuesOf = (row: Row, columns: readonly string[]): Cursor => columns.map((column) => row[column] ?? null);
const later = (a: Timestamp | null, b: Timestamp): Timestamp => (a && a > b ? a : b);

/** Reads a stamped table: forward by keyset, then again over the overlap, where late commits land. */
export class StampedSource {
  private readonly order: readonly string[];

  constructor(
    private readonly source: StampedTable,
    /** A join can repeat a row, so a record is made from all the rows of its key. */
    private readonly toRecord: (rows: [Row, ...Row[]]) => SourceRecord,
  ) {
    this.order = [STAMP, ...source.key];
  }

  async *pages(stores: Stores, from: StampedPosition, startDate: Timestamp | null): AsyncGenerator<Page> {
    const { linx } = stores;
    const { CAPTURE_LIMIT: limit, CAPTURE_OVERLAP: overlap } = stores.settings.of(this.source.name);
    await this.checkStamp(linx);
    const now = await linx.now();
    const nextFloor = timestamp(epochOf(now) - overlap);
    // After an outage the floor is older than the overlap, and so covers what committed meanwhile.
    const floor = from.floor && from.floor < nextFloor ? from.floor : nextFloor;
    let { cursor } = from;

    for (let full = true; full;) {
      const project = await this.projection(linx);
      const ranges = this.after(linx, cursor, startDate).map((range) =>
        range.where(STAMP, '<=', linx.dialect.datetime(now)),
      );
      const read = (range: Query) => linx.rows(orderBy(project(range), this.order, 'SRC.'), this.source.key);
      const rows = await linx.page(ranges, limit, read);
      const last = rows.at(-1);
      if (!last) break;
      const records = this.records(rows);
      cursor = valuesOf(last, this.order);
      full = rows.length >= limit;
      yield { read: records.length, records, position: { ...from, floor, cursor } };
    }

    // The sweep has no upper bound, so it also finds rows stamped in the future, which the cursor must not follow.
    let sweep = from.sweep ?? { after: [later(startDate, floor)], nextFloor };
    for (;;) {
      const ranges = this.after(linx, sweep.after, startDate);
      const { records, last } = await this.readPage(stores, ranges, limit * KEY_PAGE_FACTOR, 'changed');
      if (!last) {
        yield { read: records.length, records, position: { cursor, floor: sweep.nextFloor } };
        return;
      }
      sweep = { ...sweep, after: valuesOf(last, this.order) };
      yield { read: limit * KEY_PAGE_FACTOR, records, position: { cursor, floor, sweep } };
    }
  }

  /** Walks the whole table by key, so that old and NULL stamps are met too. */
  async *walk(stores: Stores, since: Timestamp | null, which: 'all' | 'changed'): AsyncGenerator<SourceRecord[]> {
    const { linx } = stores;
    const { key, name } = this.source;
    const limit = stores.settings.of(name).CAPTURE_LIMIT * KEY_PAGE_FACTOR;
    const stamp = sql.ref(STAMP);
    let all = orderBy(this.table(linx), key);
    if (since) all = all.where(sql<SqlBool>`(${stamp} >= ${linx.dialect.datetime(since)} OR ${stamp} IS NULL)`);
    for (let ranges = [all]; ;) {
      const { records, last } = await this.readPage(stores, ranges, limit, which);
      yield records;
      if (!last) return;
      ranges = linx.dialect.after(refs(key), valuesOf(last, key)).map((range) => all.where(range));
    }
  }

  async byKeys(linx: Linx, keys: readonly Cursor[]): Promise<SourceRecord[]> {
    if (!keys.length) return [];
    const { table, key } = this.source;
    const columns = await linx.columns(table);
    // SQL Server converts text to the column's type, so '300' against a tinyint is an error. A number just misses.
    const whole = key.map((name) => /^(bit|(tiny|small)?int)$/.test(columns.get(name)?.type ?? ''));
    const values = keys
      .filter((parts) => parts.every((part, i) => part === null || !whole[i] || /^-?\d{1,10}$/.test(part)))
      .map((parts) => parts.map((part, i) => (part !== null && whole[i] ? Number(part) : part)));
    const project = await this.projection(linx);
    return this.records(await rowsByKeys(linx, key, values, (match) => project(this.table(linx).where(match)), key));
  }

  /** Reads keys and stamps, then all those rows or the ones whose stamp the ledger lacks. `last` is set if the page was full. */
  private async readPage({ linx, ledger }: Stores, ranges: readonly Query[], limit: number, which: 'all' | 'changed') {
    const { table, key, name } = this.source;
    const columns = await linx.select(table, this.order);
    const rows = await linx.page(ranges, limit, (range) => linx.rows(range.select(columns), key));
    const keys = rows.map((row) => storableKey(partsOf(row, key)));
    const known = await knownItems(ledger.db, name, which === 'all' ? [] : keys);
    const stale = rows.filter((row, i) => known.get(JSON.stringify(keys[i]))?.stamp !== row[STAMP]);
    const wanted = stale.map((row) => valuesOf(row, key));
    return { records: await this.byKeys(linx, wanted), last: rows[limit - 1] };
  }

  /** The cursor holds a `datetime`. Finer stamps would lie just past it for ever, and be read again and again. */
  private async checkStamp(linx: Linx): Promise<void> {
    const { table } = this.source;
    const type = (await linx.columns(table)).get(STAMP)?.type;
    if (type === 'datetime2' || type === 'datetimeoffset') {
      throw new WoskError(`${table}.${STAMP} is a ${type}. Capture needs a datetime.`);
    }
  }

  private table(linx: Linx): Query {
    return linx.db.selectFrom(`${this.source.table} as BASE`);
  }

  private after(linx: Linx, cursor: Cursor | undefined, startDate: Timestamp | null): Query[] {
    const { dialect } = linx;
    const [stamp, ...parts] = cursor ?? [];
    const query = orderBy(this.table(linx), this.order);
    if (stamp && parts.length && !(startDate && stamp < startDate)) {
      return dialect.after(refs(this.order), [dialect.datetime(stamp), ...parts]).map((range) => query.where(range));
    }
    const from = stamp ? later(startDate, stamp) : startDate;
    return [from ? query.where(STAMP, '>=', dialect.datetime(from)) : query];
  }

  /** The join goes around the page, so that a row that it repeats is never split between two pages. */
  private async projection(linx: Linx): Promise<(base: Query) => Query> {
    const columns = await linx.select(this.source.table, this.source.columns, 'SRC');
    return (base) => {
      const query = linx.db.selectFrom(base.selectAll().as('SRC')).select(columns) as Query;
      return this.source.join?.(query, linx) ?? query;
    };
  }

  /** Where no unique index guards the key, two rows can share it. The later one stands. */
  private records(rows: Row[]): SourceRecord[] {
    return [...groupBy(rows, (row) => JSON.stringify(partsOf(row, this.source.key))).values()].map((group) => {
      if (group.length === 1) return this.toRecord(group);
      const newest = group.reduce((a, b) => ((b[STAMP] ?? '') > (a[STAMP] ?? '') ? b : a));
      return this.toRecord([newest, ...group.filter((row) => row !== newest && row[STAMP] === newest[STAMP])]);
    });
  }
}

/** Columns are qualified, as a bare name would mean the select list's text and not the indexed column. */
function orderBy(query: Query, columns: readonly string[], prefix = 'BASE.'): Query {
  return columns.reduce((ordered, column) => ordered.orderBy(prefix + column), query);
}
