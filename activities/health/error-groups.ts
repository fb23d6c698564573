import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import { Situacao, type Cause } from '../../workflows/contract';
import type { LedgerDb } from '../ledger/tables';
import { groupBy } from '../platform/lists';
import { cut } from '../platform/text';

/** Errors whose messages differ only in their numbers and codes. */
export interface MessageGroup {
  /** Names the group in a filter, where its text could not be typed or could hold personal data. */
  id: string;
  pattern: string;
  count: number;
}

export interface CauseGroup {
  cause: Cause;
  count: number;
  /** The commonest messages, which need not add up to `count`. */
  messages: MessageGroup[];
}

const COMPARED_LENGTH = 160;
const MOST_MESSAGES = 5;

/** The name in `Cliente # Ana da Silva bloqueado`. In a message that is all capitals there is no telling its end. */
const NAME_AFTER_CODE = /# (?:- )?(?:\p{Lu}\S* (?:d[aeo]s? (?=\p{Lu}))?)+(?=\p{Ll})/gu;

/** The start of a message, with `#` for each word that holds a digit. */
export function patternOf(message: string | null): string {
  return cut(message ?? '', COMPARED_LENGTH)
    .replace(/\w+(?:[-./,:]\w+)*/g, (word) => (/\d/.test(word) ? '#' : word))
    .replace(/\s+/g, ' ')
    .replace(NAME_AFTER_CODE, '# ')
    .trim();
}

export const groupId = (pattern: string): string => createHash('sha256').update(pattern).digest('hex').slice(0, 8);

const total = (rows: readonly { count: number }[]): number => rows.reduce((sum, { count }) => sum + count, 0);
const commonestFirst = (a: { count: number }, b: { count: number }): number => b.count - a.count;

export async function errorGroups(db: LedgerDb, acao: string): Promise<CauseGroup[]> {
  const rows = await db
    .selectFrom('wosk_queue')
    .select(['cause', sql<string | null>`substr(mensagem, 1, ${sql.lit(COMPARED_LENGTH)})`.as('start')])
    .where('acao', '=', acao)
    .where('situacao', '=', Situacao.error)
    .$narrowType<{ cause: Cause }>()
    .execute();
  const causes = [...groupBy(rows, ({ cause }) => cause)].map(([cause, errors]) => {
    const patterns = [...groupBy(errors, ({ start }) => patternOf(start))]
      .map(([pattern, { length: count }]) => ({ pattern, count }))
      .sort(commonestFirst);
    const messages = patterns.slice(0, MOST_MESSAGES).map((group) => ({ id: groupId(group.pattern), ...group }));
    return { cause, count: total(patterns), messages };
  });
  return causes.sort(commonestFirst);
}
