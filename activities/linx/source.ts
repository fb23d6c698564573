import { sql, type AliasedRawBuilder } from 'kysely';
import { isSelect } from '../platform/row-source';

/** A name or a SELECT as it stands after FROM. It is the site's own SQL, from a setting, and never a caller's text. */
export function aliased(source: string, alias: string): AliasedRawBuilder<Record<string, unknown>, string> {
  // The line break ends a last comment, which would swallow the parenthesis.
  if (isSelect(source)) return sql<Record<string, unknown>>`(${sql.raw(source.replace(/;\s*$/, ''))}\n)`.as(alias);
  const parts = (source.match(/\[[^\]]+\]|\w+|(?<=\.)(?=\.)/g) ?? []).map((part) =>
    part ? sql.id(part.replace(/^\[|\]$/g, '')) : sql``,
  );
  return sql<Record<string, unknown>>`${sql.join(parts, sql`.`)}`.as(alias);
}
