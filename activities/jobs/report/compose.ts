import { Situacao } from '../../../workflows/contract';
import type { Service } from '../../capture/service';
import { STUCK_SITUACOES, type HealthStores } from '../../health/health';
import { DESTINATION_LABELS, number, panelAddress, plural } from '../../health/labels';
import { cut } from '../../platform/text';
import { displayTime, timestamp } from '../../platform/time';
import { csvLines } from './csv';
import { discrepancyRows, itemRows, type ReportRow } from './rows';
import type { Group, Summary, Warning } from './summary';

const LISTED = 200;
/** Rows kept for stuck items, and as many for discrepancies, so that a flood of errors hides neither. */
const RESERVED = 50;
const LISTED_MESSAGE = 400;
/** About 7 MB once encoded, and many mail servers refuse more than 10. */
const ATTACHED_BYTES = 5_000_000;

/** All that a report says. The HTML and the plain text only lay it out. */
export interface Report {
  service: string;
  headline: string;
  origin: string;
  /** The panel's address, where the site has given it. */
  panel?: string;
  warnings: Warning[];
  groups: Group[];
  note?: string;
  lists: { title: string; rows: ReportRow[] }[];
  csv?: Buffer;
}

export async function compose(
  stores: HealthStores,
  service: Service,
  summary: Summary,
  attach = true,
): Promise<Report> {
  const { errors, stuck, discrepancies, groups, warnings } = summary;
  const room = LISTED - Math.min(discrepancies, RESERVED);
  const errorRows = await firstRows(itemRows(stores, service, [Situacao.error]), room - Math.min(stuck, RESERVED));
  const stuckRows = await firstRows(itemRows(stores, service, STUCK_SITUACOES), room - errorRows.length);
  const differing = await firstRows(discrepancyRows(stores, service), LISTED - errorRows.length - stuckRows.length);
  const total = errors + stuck + discrepancies;
  const attached = attach && total > LISTED ? await attachment(stores, service) : undefined;
  const headlines = [
    errors && plural(errors, 'registro com erro', 'registros com erro'),
    stuck && plural(stuck, 'registro parado', 'registros parados'),
    ...warnings.map(({ title }) => title.replace(/^(?!Protheus|Temporal|ILLI)./, (first) => first.toLowerCase())),
  ];
  return {
    service: service.name,
    headline: headlines.filter(Boolean).join(', ') || 'sem falhas',
    origin: `Integração do LINX com o ${DESTINATION_LABELS[service.destination]}. Posição de ${displayTime(timestamp())}, horário de Brasília.`,
    panel: panelAddress(stores.settings),
    warnings,
    groups,
    note: noteOn(service, summary, attached),
    lists: [
      { title: 'Com erro, do mais antigo ao mais novo', rows: errorRows },
      { title: 'Parados há muito tempo', rows: stuckRows },
      { title: 'Divergências', rows: differing },
    ].filter(({ rows }) => rows.length),
    csv: attached?.csv,
  };
}

function noteOn({ name }: Service, summary: Summary, attached?: { rows: number; whole: boolean }): string | undefined {
  const total = summary.errors + summary.stuck + summary.discrepancies;
  if (!total && !summary.warnings.length) return 'Não há registro com erro nem parado. Não é preciso fazer nada.';
  if (total <= LISTED) return undefined;
  const listed = `Abaixo estão ${LISTED} dos ${plural(total, 'registro', 'registros')}.`;
  if (attached?.whole) return `${listed} A planilha anexa traz todos.`;
  const partial = attached ? ` A planilha anexa traz os primeiros ${number(attached.rows)}.` : '';
  return `${listed}${partial} Para a lista completa, peça à TI: wosk report ${name} --out falhas.csv`;
}

async function firstRows(all: AsyncIterable<ReportRow>, most: number) {
  const rows: ReportRow[] = [];
  for await (const row of all) {
    if (rows.length === most) break;
    const message = cut(row.message, LISTED_MESSAGE);
    rows.push({ ...row, message: message === row.message ? message : `${message}…` });
  }
  return rows;
}

async function attachment(stores: HealthStores, service: Service) {
  const lines: Buffer[] = [];
  let bytes = 0;
  for await (const line of csvLines(stores, service)) {
    bytes += Buffer.byteLength(line);
    if (bytes > ATTACHED_BYTES) break;
    lines.push(Buffer.from(line));
  }
  return { csv: Buffer.concat(lines), rows: lines.length, whole: bytes <= ATTACHED_BYTES };
}
