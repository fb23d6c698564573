import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../capture/stores';
import type { Service } from '../../capture/service';
import { cut } from '../../platform/text';
import { displayTime, timestamp } from '../../platform/time';
import { csvLines } from './csv';
import { DESTINATION_LABELS, STUCK_SITUACOES } from './labels';
import { reportRows, type Reported, type ReportRow } from './rows';
import { plural, type Group, type Summary, type Warning } from './summary';

const LISTED = 200;
/** Kept for stuck items, so that a flood of errors does not hide them. */
const LISTED_STUCK = 50;
const LISTED_MESSAGE = 400;
/** About 7 MB once encoded, and many mail servers refuse more than 10. */
const ATTACHED_BYTES = 5_000_000;

/** All that a report says. The HTML and the plain text only lay it out. */
export interface Report {
  service: string;
  headline: string;
  origin: string;
  warnings: Warning[];
  groups: Group[];
  note?: string;
  lists: { title: string; rows: ReportRow[] }[];
  csv?: Buffer;
}

export async function compose(stores: Stores, service: Service, summary: Summary, attach = true): Promise<Report> {
  const { errors, stuck, groups, warnings } = summary;
  const errorRows = await firstRows(stores, service, [Situacao.error], LISTED - Math.min(stuck, LISTED_STUCK));
  const stuckRows = await firstRows(stores, service, STUCK_SITUACOES, LISTED - errorRows.length);
  const total = errors + stuck;
  const attached = attach && total > LISTED ? await attachment(stores, service) : undefined;
  const headlines = [
    errors && plural(errors, 'registro com erro', 'registros com erro'),
    stuck && plural(stuck, 'registro parado', 'registros parados'),
    ...warnings.map(({ title }) => title.toLowerCase()),
  ];
  return {
    service: service.name,
    headline: headlines.filter(Boolean).join(', ') || 'sem falhas',
    origin: `Integração do LINX com o ${DESTINATION_LABELS[service.destination]}. Posição de ${displayTime(timestamp())}, horário de Brasília.`,
    warnings,
    groups,
    note: noteOn(service, summary, attached),
    lists: [
      { title: 'Com erro, do mais antigo ao mais novo', rows: errorRows },
      { title: 'Parados há muito tempo', rows: stuckRows },
    ].filter(({ rows }) => rows.length),
    csv: attached?.csv,
  };
}

function noteOn({ name }: Service, summary: Summary, attached?: { rows: number; whole: boolean }): string | undefined {
  const total = summary.errors + summary.stuck;
  if (!total && !summary.warnings.length) return 'Não há registro com erro nem parado. Não é preciso fazer nada.';
  if (total <= LISTED) return undefined;
  const listed = `Abaixo estão ${LISTED} dos ${plural(total, 'registro', 'registros')}.`;
  if (attached?.whole) return `${listed} A planilha anexa traz todos.`;
  const partial = attached ? ` A planilha anexa traz os primeiros ${attached.rows.toLocaleString('pt-BR')}.` : '';
  return `${listed}${partial} Para a lista completa, peça à TI: wosk report ${name} --out falhas.csv`;
}

async function firstRows(stores: Stores, service: Service, situacoes: readonly Reported[], most: number) {
  const rows: ReportRow[] = [];
  for await (const row of reportRows(stores, service, situacoes)) {
    if (rows.length === most) break;
    const message = cut(row.message, LISTED_MESSAGE);
    rows.push({ ...row, message: message === row.message ? message : `${message}…` });
  }
  return rows;
}

async function attachment(stores: Stores, service: Service) {
  const lines: Buffer[] = [];
  let bytes = 0;
  for await (const line of csvLines(stores, service)) {
    bytes += Buffer.byteLength(line);
    if (bytes > ATTACHED_BYTES) break;
    lines.push(Buffer.from(line));
  }
  return { csv: Buffer.concat(lines), rows: lines.length, whole: bytes <= ATTACHED_BYTES };
}
