/** What commands print. Text from LINX or a destination must not be able to drive the operator's terminal. */

export type Cell = string | number | null | undefined;

/** Control characters, line separators, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const BAR_WIDTH = 30;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line, with any control character spelled out. */
export const printable = (text: string): string => text.replace(/[\t\r\n]+/g, ' ').replace(UNPRINTABLE, escaped);

const keepingLines = (text: string): string => text.split(/\r?\n/).map(printable).join('\n');

/** Prints to standard output. Line breaks are kept; other control characters are spelled out. */
export function print(...lines: string[]): void {
  console.log(keepingLines(lines.join('\n')));
}

export function warn(...lines: string[]): void {
  console.error(keepingLines(lines.join('\n')));
}

/** Prints `data` as JSON under `--json`, else the lines that `describe` makes of it. */
export function output<T>(data: T, { json }: { json?: boolean }, describe: (data: T) => string[]): void {
  if (json) print(JSON.stringify(data, null, 2));
  else print(...describe(data).map(printable));
}

export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** `1 item`, `3,000 items`. */
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${grouped(count)} ${count === 1 ? one : many}`;

/** Lines of aligned columns, the headings first. A column that holds a number is set to the right. */
export function table(rows: readonly (readonly Cell[])[], indent = ''): string[] {
  const texts = rows.map((row) =>
    row.map((cell) => (typeof cell === 'number' ? grouped(cell) : printable(cell ?? ''))),
  );
  const columns = (rows[0] ?? []).map((_, i) => ({
    width: texts.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0),
    right: rows.some((row) => typeof row[i] === 'number'),
  }));
  return texts.map((row) => {
    const cells = columns.map(({ width, right }, i) => (row[i] ?? '')[right ? 'padStart' : 'padEnd'](width));
    return (indent + cells.join('  ')).trimEnd();
  });
}

export interface ProgressBar {
  update(done: number, total: number): void;
  clear(): void;
}

/** Drawn on standard error, and only on a terminal. */
export function progressBar(label: string, stream: NodeJS.WriteStream = process.stderr): ProgressBar {
  const draw = (line: string) => void (stream.isTTY && stream.write(`\r${line}\x1b[K`));
  return {
    update(done, total) {
      const filled = Math.round(BAR_WIDTH * Math.min(1, done / (total || 1)));
      draw(`${label} [${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}] ${grouped(done)}/${grouped(total)}`);
    },
    clear: () => draw(''),
  };
}
