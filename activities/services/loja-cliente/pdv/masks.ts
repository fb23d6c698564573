/** What a PDV's input masks add to a value, and what they leave in a field that nobody filled. */
import { numberAsText, reading } from '../../../platform/request-fields';

const PUNCTUATION = /[\s._()\p{Pd}]/gu;
/** A bare mask or zeros, with the separators of a date, a time and a zone. */
const NO_DATE = /^[0\s._/:+TZ-]*$/;
/** `DateTime.MinValue` in .NET and the zero time in Go, year first or day first. */
const YEAR_ONE = /^(0001[-/]?01[-/]?01|0?1[-/.]0?1[-/.]0001)(?!\d)/;

/** A CEP or a phone as it was typed, or without its punctuation where it would not fit otherwise. */
export function fitting(typed: string, most: number): string {
  return typed.length > most ? typed.replace(PUNCTUATION, '') : typed;
}

/** Reads a CEP or a phone of at most `most` characters. */
export const fromPunctuated = (most: number) =>
  reading((given) => {
    const value = numberAsText(given);
    if (typeof value !== 'string') return value;
    // A phone's address book writes a no-break hyphen, which LINX cannot store.
    return value.replace(PUNCTUATION, '') ? fitting(value.replace(/\p{Pd}/gu, '-'), most) : undefined;
  });

export const fromDate = reading((value) => {
  const typed = numberAsText(value);
  return typeof typed === 'string' && (NO_DATE.test(typed) || YEAR_ONE.test(typed)) ? undefined : value;
});
