import { sql, type Compilable, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import { chunks, groupBy } from '../lists';
import type { Linx, Row } from './linx';

export type Parts = readonly string[];

/** With up to four parts a key, this stays below SQL Server's 2,100 parameters. */
const KEYS_PER_QUERY = 500;

export function partsOf(row: Row, columns: readonly string[]): string[] {
  return columns.map((column) => row[column] ?? '');
}

/** Equal for keys that SQL Server's usual collation holds equal. */
export function sameKey(parts: Parts): string {
  return JSON.stringify(parts).toUpperCase();
}

/** Runs `query` for each chunk of `keys`, giving it the condition that matches that chunk. */
export async function rowsByKeys(
  linx: Linx,
  columns: readonly string[],
  keys: readonly Parts[],
  query: (match: RawBuilder<SqlBool>) => Compilable,
): Promise<Row[]> {
  const distinct = [...new Map(keys.map((key) => [sameKey(key), key])).values()];
  const pages: Row[][] = [];
  for (const chunk of chunks(distinct, KEYS_PER_QUERY))
    pages.push(await linx.rows(query(matchAny(columns.map(sql.ref), chunk))));
  return pages.flat();
}

/** `(a = 1 AND b IN (…)) OR (a = 2 AND b IN (…))`: T-SQL has no row values, and this form seeks on both engines. */
export function matchAny(columns: readonly Expression<unknown>[], keys: readonly Parts[]): RawBuilder<SqlBool> {
  const last = columns.length - 1;
  const groups = [...groupBy(keys, (key) => JSON.stringify(key.slice(0, last))).values()].map((group) => {
    const tests = columns.map((column, i) =>
      i < last ? sql`${column} = ${group[0][i]}` : sql`${column} IN (${sql.join(group.map((key) => key[i]))})`,
    );
    return sql`(${sql.join(tests, sql` AND `)})`;
  });
  return sql`(${sql.join(groups, sql` OR `)})`;
}
