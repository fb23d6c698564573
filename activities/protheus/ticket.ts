/** A ticket is the id under which Protheus queues a request, and by which its callback names it. */
import { fieldText } from '../platform/json';
import type { Layout } from '../platform/site-contract';
import { fieldsAt, markedFields, type Field } from './fields';

/** The width of the ledger's columns. */
const MOST_CHARACTERS = 64;

export type Ticket =
  | { kind: 'none' }
  /** There is an id, but not one that can be stored and compared exactly. */
  | { kind: 'unreadable' }
  /** `filial` is missing where the body has no such field. It is blank where all branches share Protheus's table. */
  | { kind: 'ticket'; id: string; filial: string | undefined; finished: boolean };

/** The one value that these fields give, as text. Nothing if they disagree, or if it is not a text or a whole number. */
function soleValue(fields: readonly Field[]): string | undefined {
  const given = fields.map(({ value }) => value).filter((value) => fieldText(value));
  const [text = '', ...others] = new Set(given.map(fieldText));
  const exact = given.every((value) => typeof value === 'string' || Number.isSafeInteger(value));
  return exact && !others.length && text.length <= MOST_CHARACTERS ? text : undefined;
}

function isFinished(fields: readonly Field[], finished: Layout['finished']): boolean {
  if (typeof finished !== 'string') return markedFields(fields, finished).length > 0;
  // An empty Protheus date is blanks, zeros or slashes.
  return fieldsAt(fields, finished).some(({ value }) => /[1-9]/.test(fieldText(value)));
}

export function ticketOf(fields: readonly Field[], layout: Layout): Ticket {
  const id = soleValue(fieldsAt(fields, layout.id));
  if (id === '') return { kind: 'none' };
  const filiais = layout.filial === null ? [] : fieldsAt(fields, layout.filial);
  const filial = soleValue(filiais);
  if (id === undefined || filial === undefined) return { kind: 'unreadable' };
  const finished = isFinished(fields, layout.finished);
  return { kind: 'ticket', id, filial: filiais.length ? filial : undefined, finished };
}
