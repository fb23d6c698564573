import { chunk } from 'es-toolkit';
import { sql } from 'kysely';
import { matchAny } from '../../linx/by-keys';
import type { Parts } from '../../platform/keys';
import { NONE } from '../../platform/settings';
import { runStatement } from '../site-statement';
import { PARTS_IN_SQL, resolve, type LinxReader } from '../views';
import type { FlaggedViewOptions } from './options';

/** Gives the function that flags records as captured, or nothing where the site wants no flag set. */
export function flagger(options: FlaggedViewOptions, reader: LinxReader) {
  const statement = resolve(options.flagStatement, reader.settings);
  if (statement === NONE) return undefined;
  return async (keys: readonly Parts[]): Promise<void> => {
    if (!statement) return updateView(options, reader, keys);
    for (const key of keys) await runStatement(reader.linx, statement, options.parameters ?? options.key, key);
  };
}

async function updateView(options: FlaggedViewOptions, { linx, settings }: LinxReader, keys: readonly Parts[]) {
  // The document's number goes last, to be the list. A later part may be NULL, which the key holds as blank.
  const number = Math.min(PARTS_IN_SQL, options.key.length) - 1;
  const numberLast = <T>(parts: readonly T[]): T[] => [...parts.toSpliced(number, 1), parts[number] as T];
  const columns = options.key.map((name, i) =>
    i <= number ? sql.ref(name) : sql`COALESCE(RTRIM(${sql.ref(name)}), '')`,
  );
  const update = linx.db.updateTable(resolve(options.view, settings)).set(options.flag, sql.lit(1));
  for (const some of chunk(keys, 100)) {
    await linx.retrying(() => update.where(matchAny(numberLast(columns), some.map(numberLast))).execute());
  }
}
