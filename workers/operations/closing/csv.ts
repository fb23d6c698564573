import type { Tally } from '../../../activities/jobs/reconcile/result';
import { csvHeadings, csvLine, type CsvCell } from '../../../activities/platform/csv';
import { displayDay, displayTime } from '../../../activities/platform/time';
import { labelOf, subjectOf, VERDICT_LABELS } from './labels';
import { verdictOf, type BranchDay, type Closing } from './result';

/** Keeps a cell well below Excel's 32,767 characters. */
const MOST_NAMED = 50;
// prettier-ignore
const HEADINGS = [
  'Filial', 'Dia', 'Vendas no LINX', 'Valor no LINX', 'Vendas enviadas', 'Valor enviado', 'Vendas no Protheus',
  'Valor no Protheus', 'Situação', 'Pendências', 'Dispensas', 'Diferenças', 'Conferido em',
];

const count = (value: number): CsvCell => ({ decimal: String(value) });
const cellsOf = (tally: Tally | null): CsvCell[] =>
  tally ? [count(tally.count), { decimal: tally.total }] : ['não conferido', 'não conferido'];

function differencesOf({ findings, counts }: BranchDay): string {
  const named = findings
    .slice(0, MOST_NAMED)
    .map((finding) => `${labelOf(finding)}${finding.dismissed ? ' (dispensa)' : ''}: ${subjectOf(finding)}`);
  const more = counts.open + counts.waiting + counts.dismissed - named.length;
  return [...named, ...(more ? [`e mais ${more}`] : [])].join(' | ');
}

/** A row for each branch and day, and none for the total, so that Excel can add up a column. */
export function closingCsv({ days, checkedAt }: Closing): string {
  const rows = days.map((day) =>
    csvLine([
      day.branch,
      displayDay(day.day),
      ...[day.linx, day.sent, day.protheus].flatMap(cellsOf),
      VERDICT_LABELS[verdictOf(day)],
      count(day.counts.open + day.counts.waiting),
      count(day.counts.dismissed),
      differencesOf(day),
      displayTime(checkedAt),
    ]),
  );
  return csvHeadings(HEADINGS) + rows.join('');
}
