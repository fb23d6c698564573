import { partsOf, rowsByKeys } from '../linx/by-keys';
import type { Row } from '../linx/linx';
import { aliased } from '../linx/source';
import { sameKey, type Parts } from '../platform/keys';
import { groupBy } from '../platform/lists';
import { NONE, type Settings } from '../platform/settings';
import type { Needs } from './source';
import type { Stores } from './stores';

export type LinxReader = Pick<Stores, 'linx' | 'settings'>;

/** A text that a definition either gives or takes from the settings. */
export type FromSettings<T> = T | ((settings: Settings) => T);

export const resolve = <T extends string | undefined>(value: FromSettings<T>, settings: Settings): T =>
  typeof value === 'function' ? value(settings) : value;

/** A LINX table or view, and what is read from it. */
export interface View {
  /** A name or a SELECT, or `none` where the site has neither. */
  view: FromSettings<string>;
  /** The setting that gives it, if one does. Messages call the view by that name. */
  setting?: string;
  key: readonly string[];
  /** Those beside the key. */
  columns?: readonly string[];
}

export const columnsOf = ({ key, columns = [] }: View): string[] => [...new Set([...columns, ...key])];

export const isAbsent = ({ view }: View, settings: Settings): boolean => resolve(view, settings) === NONE;

export const needsOf = (view: View, settings: Settings): Needs =>
  isAbsent(view, settings) ? {} : { [resolve(view.view, settings)]: columnsOf(view) };

/** A view's rows that have these values in these columns, in one query for each 500. An absent view has none. */
export async function viewRows(
  { linx, settings }: LinxReader,
  view: View,
  columns: readonly string[],
  keys: readonly Parts[],
): Promise<Row[]> {
  if (!keys.length || isAbsent(view, settings)) return [];
  const name = resolve(view.view, settings);
  const query = linx.db.selectFrom(aliased(name, 'V')).select(await linx.select(name, columnsOf(view)));
  const leading = keys.map((key) => key.slice(0, columns.length));
  return rowsByKeys(linx, columns, leading, (match) => query.where(match));
}

/** SQL is given this many of a key's parts. The rest are matched here, where a NULL part equals a blank one. */
export const PARTS_IN_SQL = 2;

/** Looks up a view by the first `length` parts of its key. Gives the function that finds each key's rows. */
export async function rowsByKey(reader: LinxReader, view: View, keys: readonly Parts[], length = view.key.length) {
  const columns = view.key.slice(0, length);
  const rows = await viewRows(reader, view, columns.slice(0, PARTS_IN_SQL), keys);
  const groups = groupBy(rows, (row) => sameKey(partsOf(row, columns)));
  return (parts: Parts): Row[] => groups.get(sameKey(parts.slice(0, length))) ?? [];
}
