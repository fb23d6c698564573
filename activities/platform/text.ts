/** Upper case without accents: the form in which typed text is compared. */
export function fold(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toUpperCase();
}

/** A CPF, CNPJ or RG without its punctuation. Letters stay: CNPJs are alphanumeric since July 2026. */
export function bareDocument(text: string | null | undefined): string {
  return (text ?? '').toUpperCase().replace(/[^0-9A-Z]/g, '');
}

/** Cuts to `length` characters, never through the middle of one. */
export function cut(text: string, length: number): string {
  return text.length <= length ? text : [...text.slice(0, 2 * length)].slice(0, length).join('');
}

/** Without the blanks and NULs with which a fixed-width field is filled. A tab is not padding. */
export function withoutPadding(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ' || text[end - 1] === '\0') end--;
  return text.slice(0, end);
}

/** Without trailing white space and NULs, in any mixture. */
export function rightTrimmed(text: string): string {
  const trimmed = text.trimEnd();
  return trimmed.endsWith('\0') ? trimmed.replace(/(?<![\s\0])[\s\0]+$/, '') : trimmed;
}
