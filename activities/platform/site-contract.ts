import { readFileSync, statSync } from 'node:fs';
import { z } from 'zod';
import { codeOf, messageOf, WoskError } from './errors';

const MOST_FILE_BYTES = 65_536;

const field = z.string().regex(/^[^.]*[^.\s][^.]*(\.[^.]+)*$/, 'expected a field name, or a path such as resultado.id');
const value = z.union([z.string().trim().min(1), z.number(), z.boolean()]);

/** Fields, each with the values that count. `"ERRO*"` is any text that begins so, and `"*"` any filled value. */
const marks = z.record(
  field,
  z
    .union([value, z.array(value).min(1)], 'expected a text, a number, true or false, or a list of them')
    .transform((values) => [values].flat().map(String)),
);

/** Where a reply or a callback keeps its parts. */
const layoutSchema = z
  .strictObject({
    /** Null where the id alone names the request. */
    filial: field.nullable(),
    id: field,
    /** Shows that the id's processing is over: a date field that is filled, or marks. */
    finished: z.union([field, marks], 'expected the name of a date field, or fields with their values'),
    /** Read before the usual message fields. */
    message: z
      .union([field, z.array(field)], 'expected a field name, or a list of them')
      .transform((fields) => [fields].flat()),
    /** Replaces the usual signs of success. */
    success: marks.refine((given) => Object.keys(given).length > 0, 'must name a field'),
    /** Adds to the usual signs of refusal, so that no contract can turn a known refusal into a success by omission. */
    refusal: marks,
  })
  .partial();

const USUAL_LAYOUT = { filial: 'ZB_FILIAL', id: 'ZB_ID', finished: 'ZB_DATRET', message: [], refusal: {} };

const amount = z.number().min(0).max(1000);
const rule = z.boolean().default(true);

const contractSchema = z
  .strictObject({
    reply: layoutSchema.default({}),
    /** What it leaves out is as in `reply`. */
    callback: layoutSchema.default({}),
    acknowledgement: z
      .strictObject({ status: z.int().min(200).max(299).default(200), body: z.json().default({ Mensagem: 'OK' }) })
      .prefault({}),
    /** Writes the request as PHP's json_encode does: `\u00e7` for ç, and `\/` for a slash. */
    escapeNonAscii: z.boolean().default(false),
    completeness: z
      .strictObject({
        tolerance: amount.default(0.05),
        tolerancePerLine: amount.default(0.01),
        itemsCoverGoods: rule,
        itemsCoverNet: rule,
        itemsWithinTotal: rule,
        parcelasCoverNet: rule,
        trocaHasNote: rule,
        trocaItemsCoverNote: rule,
      })
      .prefault({}),
  })
  .transform(({ reply, callback, ...rest }) => ({
    ...rest,
    reply: { ...USUAL_LAYOUT, ...reply },
    callback: { ...USUAL_LAYOUT, ...reply, ...callback },
  }));

/** How this site's Protheus words its replies and callbacks, and what it takes for a whole cupom. */
export type SiteContract = z.output<typeof contractSchema>;
export type Layout = SiteContract['reply'];
export type Marks = z.output<typeof marks>;

export const DEFAULT_CONTRACT: SiteContract = contractSchema.parse({});

function readContractFile(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MOST_FILE_BYTES) throw new WoskError('must be a file of 64 KiB at most');
  return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
}

/** Never quotes the text, as a wrong path may lead to a file of secrets. */
function problemOf(error: unknown): string {
  if (error instanceof WoskError) return error.message;
  if (error instanceof SyntaxError) return `is not JSON${/ at position \d+/.exec(messageOf(error))?.[0] ?? ''}`;
  if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA') return 'the file must be saved as UTF-8';
  return `expected a JSON object, or the path of a file that holds one (${codeOf(error)})`;
}

/** `PROTHEUS_CONTRACT`: the JSON itself, or the path of a file that holds it. */
export const siteContractSetting = z
  .string()
  .trim()
  .transform((setting, context) => {
    try {
      const json: unknown = JSON.parse(setting.startsWith('{') ? setting : readContractFile(setting));
      const { data, error } = contractSchema.safeParse(json);
      for (const { path, message } of error?.issues ?? []) {
        context.addIssue(path.length ? `${path.join('.')}: ${message}` : message);
      }
      return data ?? z.NEVER;
    } catch (error) {
      context.addIssue(problemOf(error));
      return z.NEVER;
    }
  })
  .default(DEFAULT_CONTRACT);
