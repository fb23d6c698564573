import { omit, partition } from 'es-toolkit';
import { sql, type SqlBool } from 'kysely';
import { mayBeInProtheus } from '../../ledger/item-state';
import { knownItems } from '../../ledger/items';
import { partsOf } from '../../linx/by-keys';
import type { Row } from '../../linx/linx';
import { sameKey, type Parts } from '../../platform/keys';
import type { Timestamp } from '../../platform/time';
import type { ListedRecord, Page } from '../source';
import type { Stores } from '../stores';
import { columnsOf, resolve, rowsByKey, type LinxReader } from '../views';
import { flagger } from './flag';
import type { FlaggedViewOptions } from './options';
import { recordsOf, stampOf, storedKey } from './records';

interface Walk {
  onlyUnflagged?: boolean;
  /** Leaves out what was issued before this day. */
  since: Timestamp | null;
  after?: Parts;
  limit: number;
}

/** Walks the headers by key, with their flags. `after` is where the next page starts, and is absent on the last. */
async function* headerPages(options: FlaggedViewOptions, { linx, settings }: LinxReader, walk: Walk) {
  const { dialect } = linx;
  const view = resolve(options.view, settings);
  const key = options.key.map((column) => sql.ref(`C.${column}`));
  const read = [...columnsOf(options), options.flag];
  let all = linx.db.selectFrom(`${view} as C`).select(await linx.select(view, read, 'C'));
  for (const column of key) all = all.orderBy(column);
  if (walk.onlyUnflagged) all = all.where(`C.${options.flag}`, '=', sql.lit(0));
  if (walk.since && options.issued) {
    const [issued, day] = [sql.ref(`C.${options.issued}`), walk.since.slice(0, 10).replaceAll('-', '')];
    // A record with no date is kept, so that someone sees it.
    all = all.where(sql<SqlBool>`(${dialect.day(issued)} >= ${day} OR ${issued} IS NULL OR ${issued} = '')`);
  }
  for (let { after } = walk; ;) {
    const ranges = after ? dialect.after(key, after).map((range) => all.where(range)) : [all];
    const rows = await linx.page(ranges, walk.limit);
    const last = rows[walk.limit - 1];
    after = last && partsOf(last, options.key);
    yield { rows, after };
    if (!after) return;
  }
}

/** A key may have a second header that is flagged, or lies on the next page. Such keys are read again, whole. */
async function readWhole(options: FlaggedViewOptions, reader: LinxReader, rows: readonly Row[]) {
  const keyOf = (row: Row): Parts => partsOf(row, options.key);
  const keysOf = await rowsByKey(reader, { view: options.view, key: options.key }, rows.map(keyOf));
  const [shared, alone] = partition(rows, (row) => keysOf(keyOf(row)).length > 1);
  const headersOf = await rowsByKey(reader, options, shared.map(keyOf));
  const headers = [...alone.map((row) => omit(row, [options.flag])), ...new Set(shared.map(keyOf).flatMap(headersOf))];
  return recordsOf(options, reader, headers);
}

/** Walks the unflagged records from the start, or from where the last cycle met its cap. */
export async function* unflaggedPages(
  options: FlaggedViewOptions,
  service: string,
  stores: Stores,
  from: Pick<Walk, 'since' | 'after'>,
): AsyncGenerator<Page> {
  const limit = stores.settings.of(service).CAPTURE_LIMIT;
  const flag = flagger(options, stores);
  for await (const { rows, after } of headerPages(options, stores, { ...from, onlyUnflagged: true, limit })) {
    const keys = rows.map((row) => storedKey(row, options.key));
    const known = await knownItems(stores.ledger.db, service, keys);
    // Where nothing sets the flag, every cycle meets each posted record again, and only a new stamp shows a change.
    const isOldNews = (row: Row, i: number) => {
      const item = known.get(JSON.stringify(keys[i]));
      return !flag && item && mayBeInProtheus(item) && item.stamp === stampOf(row);
    };
    const records = await readWhole(
      options,
      stores,
      rows.filter((row, i) => !isOldNews(row, i)),
    );
    const read = new Set(keys.map(sameKey)).size;
    yield { read, records, position: { after }, acknowledge: flag && (() => flag(records.map(({ parts }) => parts))) };
  }
}

export async function* allRecords(
  options: FlaggedViewOptions,
  service: string,
  stores: Stores,
  since: Timestamp | null,
): AsyncGenerator<ListedRecord[]> {
  const limit = stores.settings.of(service).CAPTURE_LIMIT;
  for await (const { rows } of headerPages(options, stores, { since, limit })) {
    // Whatever capture would not read counts as flagged, and that includes a NULL.
    const flagged = rows.filter((row) => row[options.flag] !== '0');
    const flaggedKeys = new Set(flagged.map((row) => sameKey(storedKey(row, options.key))));
    const records = await readWhole(options, stores, rows);
    yield records.map((record) => ({ ...record, flagged: flaggedKeys.has(sameKey(record.parts)) }));
  }
}
