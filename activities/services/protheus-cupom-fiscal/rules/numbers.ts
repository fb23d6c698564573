import Big from 'big.js';

const WITH_DOT = /^[+-]?(\d+(\.\d*)?|\.\d+)$/;
const WITH_COMMA = /^[+-]?(\d{1,3}(\.\d{3})+|\d*),\d+$/;

/** LINX's spelling of a number as plain decimal text, or nothing if it is not one. Blank is zero. */
export function decimalText(source: string | null | undefined): string | undefined {
  const text = source?.trim() || '0';
  if (WITH_DOT.test(text)) return text.replace('+', '');
  return WITH_COMMA.test(text) ? text.replace(/[+.]/g, '').replace(',', '.') : undefined;
}

/** The JSON number for a source value, rounded half away from zero where `places` is given. */
export function toNumber(source: string | null | undefined, places?: number): number | undefined {
  const text = decimalText(source);
  if (text === undefined) return undefined;
  const value = Number(places === undefined ? text : new Big(text).toFixed(places, Big.roundHalfUp));
  // Adding zero turns -0 into 0.
  return Number.isFinite(value) ? value + 0 : undefined;
}
