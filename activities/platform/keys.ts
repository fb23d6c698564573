/** A record's key, a part for each key column. A part may be blank or hold a hyphen. */
export type Parts = readonly string[];

/** A key as a query binds it. */
export type KeyValues = readonly (string | number | null)[];

/** Equal for keys that SQL Server's usual collation holds equal. */
export function sameKey(parts: KeyValues): string {
  return JSON.stringify(parts).toUpperCase();
}
