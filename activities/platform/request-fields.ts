import { z } from 'zod';
import { rightTrimmed } from './text';
import { parseDate } from './typed-date';

/** The printable characters of Windows-1252. SQL Server would store any other as `?`, or as a look-alike. */
const NOT_CP1252 = /[^\t\n\r\x20-\x7e\xa0-\xff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]/u;

const BITS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

/**
 * Null and blank text are the same as an absent field. Pasted text brings no-break spaces and invisible marks, which
 * would hide a city from its look-up.
 */
function tidy(value: unknown): unknown {
  if (typeof value !== 'string') return value ?? undefined;
  const visible = value.replace(/\p{Default_Ignorable_Code_Point}/gu, '').replace(/\p{Zs}/gu, ' ');
  return rightTrimmed(visible.normalize('NFC')).trimStart() || undefined;
}

const expected = (message: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? 'campo obrigatório' : message),
});

export const tooLong = (most: number): string => `aceita no máximo ${most} ${most === 1 ? 'caractere' : 'caracteres'}`;

function unstorable(value: string): string {
  const point = NOT_CP1252.exec(value)?.[0].codePointAt(0) ?? 0;
  if (point === 0xfffd) return 'tem acentos ilegíveis; envie em UTF-8 ou declare o charset no Content-Type';
  return `tem um caractere que o LINX não armazena (U+${point.toString(16).toUpperCase().padStart(4, '0')})`;
}

export const text = (most: number) =>
  z
    .string(expected('deve ser um texto, entre aspas'))
    .max(most, tooLong(most))
    .refine((value) => !NOT_CP1252.test(value), { error: ({ input }) => unstorable(String(input)) });

export const bit = z.boolean(expected('deve ser true, false, 1 ou 0'));

const ONE_DIGIT = 'deve ser um número de 0 a 9';
export const digit = z.int({ error: ONE_DIGIT, abort: true }).min(0, ONE_DIGIT).max(9, ONE_DIGIT);

const A_DATE = `deve ser uma data válida, como 1990-12-31 ou 31/12/1990`;
export const date = z
  .string(A_DATE)
  .refine((typed) => parseDate(typed) !== undefined, A_DATE)
  .transform(parseDate);

/** Makes a field reader: it tidies a value and converts it before the schema sees it. */
export const reading =
  (convert: (value: unknown) => unknown) =>
  <T extends z.ZodType>(schema: T) =>
    z.preprocess((value) => convert(tidy(value)), schema);

/** Only text will do: as a JSON number, a document or a code has already lost its leading zeros. */
export const fromText = reading((value) => value);

export const numberAsText = (value: unknown): unknown => (Number.isSafeInteger(value) ? String(value) : value);

export const fromTextOrNumber = reading(numberAsText);

export const fromBit = reading((value) =>
  typeof value === 'string' || typeof value === 'number' ? (BITS.get(String(value).toLowerCase()) ?? value) : value,
);

export const fromDigits = reading((value) =>
  typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value,
);
