/** Where a site says that rows come from: the name of a table or view, or a SELECT. */
import { sql, type AliasedRawBuilder } from 'kysely';

const NAME_PART = String.raw`(?:\w+|\[[^\]]+\])`;
/** Up to `server.database.schema.view`. The schema may be left out, as in `PROTHEUS..SA1010`. */
const NAME = new RegExp(String.raw`^(?:${NAME_PART}\.\.?){0,3}${NAME_PART}$`);

export const isSelect = (source: string): boolean => /^SELECT\s/i.test(source);

export const isSource = (text: string): boolean => NAME.test(text) || isSelect(text);

/** A source as it stands after FROM. It is the site's own SQL, from a setting, and never a caller's text. */
export function aliased(source: string, alias: string): AliasedRawBuilder<Record<string, unknown>, string> {
  // The line break ends a last comment, which would swallow the parenthesis.
  if (isSelect(source)) return sql<Record<string, unknown>>`(${sql.raw(source.replace(/;\s*$/, ''))}\n)`.as(alias);
  const parts = (source.match(/\[[^\]]+\]|\w+|(?<=\.)(?=\.)/g) ?? []).map((part) =>
    part ? sql.id(part.replace(/^\[|\]$/g, '')) : sql``,
  );
  return sql<Record<string, unknown>>`${sql.join(parts, sql`.`)}`.as(alias);
}
