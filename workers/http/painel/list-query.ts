/** A list's filter, as its address and its form give it. */
import { z } from 'zod';
import type { Service } from '../../../activities/capture/service';
import { parseDate } from '../../../activities/platform/typed-date';
import { FINAL_CAUSES, OPEN_CAUSES, Situacao } from '../../../workflows/contract';
import { UNDELIVERED, type Filter } from '../../operations/filter';

export const PAGE_SIZE = 100;
/** A page costs as much as all those before it. Past this one, a filter or the export serves better. */
export const LAST_PAGE = 500;

/** What the situação field takes beside a number. */
export const SELECTIONS = {
  abertos: { label: 'Não integrados', filter: { situacoes: UNDELIVERED, dismissed: false } },
  divergentes: { label: 'Com divergência', filter: { discrepant: true } },
  dispensados: { label: 'Erros dispensados', filter: { situacoes: [Situacao.error], dismissed: true } },
} satisfies Record<string, { label: string; filter: Partial<Filter> }>;

/** A form sends its empty fields too. */
const optional = <T extends z.ZodType>(schema: T) => z.preprocess((value) => value || undefined, schema.optional());

const day = z
  .string()
  .transform((typed) => parseDate(typed.trim())?.slice(0, 10))
  .pipe(z.string());

export const pageNumber = z.coerce.number().int().min(1).max(LAST_PAGE).default(1);

export function listQuerySchema(services: readonly Service[]) {
  const selection = z.enum(Object.keys(SELECTIONS) as (keyof typeof SELECTIONS)[]);
  return z.object({
    service: optional(z.enum(services.map(({ name }) => name))),
    situacao: optional(z.union([selection, z.coerce.number().pipe(z.enum(Situacao))])),
    cause: optional(z.enum([...OPEN_CAUSES, ...FINAL_CAUSES])),
    group: optional(z.hex().length(8)),
    filial: optional(z.string().trim().max(255)),
    de: optional(day),
    ate: optional(day),
  });
}

export type ListQuery = z.infer<ReturnType<typeof listQuerySchema>>;

export function filterOf({ service, situacao, cause, group, filial, de, ate }: ListQuery): Filter {
  const all = { situacoes: Object.values(Situacao), service, cause, group };
  const filter = { ...all, branch: filial || undefined, firstDay: de, lastDay: ate };
  if (typeof situacao === 'string') return { ...filter, ...SELECTIONS[situacao].filter };
  if (situacao === undefined && !cause && !group) return filter;
  return { ...filter, situacoes: [situacao ?? Situacao.error], dismissed: false };
}
