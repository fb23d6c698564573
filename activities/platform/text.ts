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
