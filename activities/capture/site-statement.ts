import { sql, type RawBuilder } from 'kysely';
import type { Linx } from '../linx/linx';
import { WoskError } from '../platform/errors';
import type { Parts } from '../platform/keys';

/** Quoted text is passed over, so that `'12:doc'` stays as it is. */
const TOKEN = /('(?:[^']|'')*')|(?<![:\w]):([A-Za-z_]\w*)/g;

/** Binds a key in a statement that the site wrote. `names` has the parameter for each part, as in `:filial`. */
export function bindStatement(statement: string, names: readonly string[], parts: Parts): RawBuilder<unknown> {
  const pieces: RawBuilder<unknown>[] = [];
  const usage = `use :${names.join(', :')}`;
  let from = 0;
  for (const { 0: token, 2: name, index } of statement.matchAll(TOKEN)) {
    if (!name) continue;
    const place = names.findIndex((known) => known.toLowerCase() === name.toLowerCase());
    if (place < 0) throw new WoskError(`unknown parameter :${name}; ${usage}`);
    pieces.push(sql.raw(statement.slice(from, index)), sql.val(parts[place] ?? ''));
    from = index + token.length;
  }
  if (!pieces.length) throw new WoskError(`names no record; ${usage}`);
  return sql.join([...pieces, sql.raw(statement.slice(from))], sql``);
}

export async function runStatement(linx: Linx, statement: string, names: readonly string[], parts: Parts) {
  await linx.retrying(() => bindStatement(statement, names, parts).execute(linx.db));
}
