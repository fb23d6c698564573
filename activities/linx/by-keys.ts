import { sql, type Compilable, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import { sameKey, type KeyValues } from '../platform/keys';
import { groupBy } from '../platform/lists';
import { withoutPadding } from '../platform/text';
import type { Linx, Row } from './linx';

/** Below SQL Server's 2,100 parameters, and SQLite's 1,000 levels in an expression. */
const MOST_PARAMETERS = 2000;
const MOST_KEYS = 500;

export const refs = (columns: readonly string[]): Expression<unknown>[] => columns.map((column) => sql.ref(column));

export function partsOf(row: Row, columns: readonly string[]): string[] {
  return columns.map((column) => withoutPadding(row[column] ?? ''));
}

/** Spellings of one key share a chunk: a collation that ignores case would give its rows once for each chunk. */
function keyChunks(keys: readonly KeyValues[]): KeyValues[][] {
  const size = Math.min(MOST_KEYS, Math.floor(MOST_PARAMETERS / (keys[0]?.length ?? 1)));
  const distinct = new Map(keys.map((key) => [JSON.stringify(key), key]));
  const all: KeyValues[][] = [];
  for (const spellings of groupBy(distinct.values(), sameKey).values()) {
    const last = all.at(-1);
    if (last && last.length + spellings.length <= size) last.push(...spellings);
    else all.push(spellings);
  }
  return all;
}

/** Runs `query` for each chunk of `keys`, giving it the condition that matches that chunk. `exact` is as in `rows`. */
export async function rowsByKeys(
  linx: Linx,
  columns: readonly string[],
  keys: readonly KeyValues[],
  query: (match: RawBuilder<SqlBool>) => Compilable,
  exact?: readonly string[],
): Promise<Row[]> {
  const pages: Row[][] = [];
  for (const chunk of keyChunks(keys)) pages.push(await linx.rows(query(matchAny(refs(columns), chunk)), exact));
  return pages.flat();
}

/** `(a = 1 AND b IN (…)) OR (a = 2 AND b IN (…))`: T-SQL has no row values, and this form seeks on both engines. */
export function matchAny(columns: readonly Expression<unknown>[], keys: readonly KeyValues[]): RawBuilder<SqlBool> {
  const last = columns.length - 1;
  const groupOf = (key: KeyValues) => JSON.stringify(key[last] === null ? key : key.slice(0, last));
  const groups = [...groupBy(keys, groupOf).values()].map((group) => {
    const tests = columns.map((column, i) => {
      if (group[0][i] === null) return sql`${column} IS NULL`;
      return i < last ? sql`${column} = ${group[0][i]}` : sql`${column} IN (${sql.join(group.map((key) => key[i]))})`;
    });
    return sql`(${sql.join(tests, sql` AND `)})`;
  });
  return sql`(${sql.join(groups, sql` OR `)})`;
}
