import { createHash } from 'node:crypto';
import type { Cause } from '../../workflows/contract';
import { errorMessages } from '../ledger/counts';
import type { LedgerDb } from '../ledger/tables';
import { groupBy } from '../platform/lists';
import { cut } from '../platform/text';

/** What one `#` of a pattern stands for. */
export interface HiddenValues {
  /** The word before it, such as `Produto`. */
  label: string;
  distinct: number;
  commonest: { value: string; count: number }[];
}

/** Errors whose messages differ only in their numbers and codes. */
export interface MessageGroup {
  /** Names the group in a filter, where its text could not be typed or could hold personal data. */
  id: string;
  pattern: string;
  count: number;
  values: HiddenValues[];
}

export interface CauseGroup {
  cause: Cause;
  count: number;
  /** The commonest messages. */
  messages: MessageGroup[];
  /** What `messages` leaves out. */
  others: { groups: number; count: number };
}

/** How many groups to give for each cause, and how many values for each `#`. */
export interface GroupLimits {
  groups: number;
  values: number;
  /** Only the group with this id. */
  id?: string;
}

const COMPARED_LENGTH = 160;
/** Enough to read whole a value that begins just before the compared part ends. */
const READ_LENGTH = 240;

const WORD = /\w+(?:[-./,:]\w+)*/g;
/** The name in `Cliente # Ana da Silva bloqueado`. In a message that is all capitals there is no telling its end. */
const NAME_AFTER_CODE = /# (?:- )?(?:\p{Lu}\S* (?:d[aeo]s? (?=\p{Lu}))?)+(?=\p{Ll})/gu;
const LAST_WORD = /\p{L}{2,}(?=\P{L}*$)/u;

const isValue = (word: string): boolean => /\d/.test(word);

/** The start of a message, with `#` for each word that holds a digit. */
export function patternOf(message: string | null): string {
  return cut(message ?? '', COMPARED_LENGTH)
    .replace(WORD, (word) => (isValue(word) ? '#' : word))
    .replace(/\s+/g, ' ')
    .replace(NAME_AFTER_CODE, '# ')
    .trim();
}

export const groupId = (pattern: string): string => createHash('sha256').update(pattern).digest('hex').slice(0, 8);

const total = (rows: readonly { count: number }[]): number => rows.reduce((sum, { count }) => sum + count, 0);
const commonestFirst = (a: { count: number }, b: { count: number }): number => b.count - a.count;

const valuesIn = (message: string) =>
  [...message.matchAll(WORD)].filter(({ 0: word, index }) => isValue(word) && index < COMPARED_LENGTH);

function hiddenValues(messages: readonly [string, ...string[]], most: number): HiddenValues[] {
  const found = messages.map((message) => valuesIn(message).map(([value]) => value));
  return valuesIn(messages[0]).map(({ index }, place) => {
    const values = found.flatMap((ofMessage) => ofMessage[place] ?? []);
    const counts = [...groupBy(values, (value) => value)].map(([value, { length: count }]) => ({ value, count }));
    const label = LAST_WORD.exec(patternOf(messages[0].slice(0, index)))?.[0] ?? '#';
    return { label, distinct: counts.length, commonest: counts.sort(commonestFirst).slice(0, most) };
  });
}

export async function errorGroups(
  db: LedgerDb,
  acao: string,
  limits: GroupLimits = { groups: 5, values: 8 },
): Promise<CauseGroup[]> {
  const rows = await errorMessages(db, acao, READ_LENGTH);
  const causes = [...groupBy(rows, ({ cause }) => cause)].map(([cause, errors]) => {
    const starts = errors.map(({ start }) => start ?? '');
    const groups = [...groupBy(starts, patternOf)]
      .map(([pattern, texts]) => ({ pattern, texts, count: texts.length }))
      .filter(({ pattern }) => !limits.id || groupId(pattern) === limits.id)
      .sort(commonestFirst);
    const messages = groups.slice(0, limits.groups).map(({ pattern, count, texts }) => {
      return { id: groupId(pattern), pattern, count, values: hiddenValues(texts, limits.values) };
    });
    const rest = groups.slice(limits.groups);
    return { cause, count: errors.length, messages, others: { groups: rest.length, count: total(rest) } };
  });
  return causes.sort(commonestFirst);
}
