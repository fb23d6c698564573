/** CSV as a Brazilian Excel opens it. */
import { stringify } from 'csv-stringify/sync';

/** Excel takes a file for UTF-8 only if it begins with this. */
const BOM = '\uFEFF';

/** Text, or a number given as decimal text (`-12.50`), which Excel can then add up. */
export type CsvCell = string | { decimal: string };

/** Excel makes 123 of 000123, and a date of 1-1-2, unless a tab follows. The usual ="000123" is a formula. */
function textCell(value: string): string {
  const text = value.trim();
  const kept = /^\d\S*$/.test(text) ? `${text}\t` : text;
  return stringify([[kept]], { quoted: true, escape_formulas: true, eof: false });
}

/** One row, with its line break. No text in it can become a formula. */
export function csvLine(cells: readonly CsvCell[]): string {
  const written = cells.map((cell) => (typeof cell === 'string' ? textCell(cell) : cell.decimal.replace('.', ',')));
  return `${written.join(';')}\r\n`;
}

/** The first row of a file. */
export const csvHeadings = (headings: readonly string[]): string => BOM + csvLine(headings);
