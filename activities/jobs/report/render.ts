import { number } from '../../health/labels';
import { html, type Html } from '../../platform/html';
import type { Report } from './compose';
import type { ReportRow } from './rows';
import type { Warning } from './summary';

export const titleOf = ({ service, headline }: Report): string => `${service}: ${headline}`;

// One style sheet and bare rows, as Gmail hides what comes after about 100 kB. One column, as a phone has no more.
// prettier-ignore
const STYLE = html`<style>
body{font:15px/1.45 Arial,sans-serif;color:#1f2933;background:#fff;margin:16px;max-width:860px;word-break:break-word}
h1{font-size:20px;margin:24px 0 2px}h2{font-size:16px;margin:24px 0 6px}
p{margin:0;padding:8px 0;border-top:1px solid #d9dee3}a{color:#17635a}small{color:#5f6b76}
.warning{background:#fff4e0;border:0;border-left:4px solid #c76a00;margin:12px 0;padding:8px 12px}
</style>`;

const itemAddress = (panel: string, { token }: ReportRow): string => `${panel}/item/${token}`;

// prettier-ignore
function itemBlock(row: ReportRow, panel?: string): Html {
  const message = row.message.split('\n').map((line) => html`${line}<br>`);
  const own = Object.entries(row.own).map(([name, value]) => `${name} ${value} · `);
  const key = panel ? html`<a href="${itemAddress(panel, row)}">${row.chave}</a>` : row.chave;
  return html`<p><b>${row.reason}.</b> ${message}${key}<br><small>${own}Capturado ${row.captured} · Processado ${row.processed} · Token ${row.token}</small></p>
`;
}

// prettier-ignore
function warningBlock({ title, text, detail, command }: Warning): Html {
  return html`<p class="warning"><b>${title}.</b> ${text}${detail && html`<br>Mensagem: ${detail}`}<br><small>Para a TI: <code>${command}</code></small></p>`;
}

// prettier-ignore
function section(report: Report): Html {
  const { panel } = report;
  const groups = report.groups.map(({ label, count, advice }) => html`<p><b>${label}: ${number(count)}</b><br>${advice}</p>`);
  return html`<h1>${titleOf(report)}</h1>
<div>${report.origin} ${panel && html`<a href="${panel}">Abrir o painel</a>`}</div>
${report.warnings.map(warningBlock)}
${groups.length > 0 && html`<h2>Resumo por causa</h2>${groups}`}
${report.note && html`<div><br>${report.note}</div>`}
${report.lists.map(({ title, rows }) => html`<h2>${title}</h2>${rows.map((row) => itemBlock(row, panel))}`)}`;
}

// prettier-ignore
export function renderHtml(reports: readonly Report[]): string {
  return html`<!doctype html>
<html lang="pt-BR"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Relatório de falhas</title>${STYLE}</head>
<body>${reports.map(section)}</body></html>
`.toString();
}

function itemText(row: ReportRow, panel?: string): string {
  const fields = {
    ...row.own,
    Chave: row.chave,
    Token: row.token,
    'Capturado em': row.captured,
    'Processado em': row.processed,
    ...(panel && { Painel: itemAddress(panel, row) }),
  };
  const lines = [...Object.entries(fields), [row.reason, row.message]].map(([name, value]) => `${name}: ${value}`);
  return lines.map((line) => line.replaceAll('\n', '\n  ')).join('\n');
}

const warningText = ({ title, text, detail, command }: Warning): string =>
  `${title}. ${text}${detail ? ` Mensagem: ${detail}` : ''}\n  Para a TI: ${command}`;

export function renderText(reports: readonly Report[]): string {
  const paragraphs = reports.flatMap((report) => [
    `${titleOf(report)}\n${report.origin}${report.panel ? `\nPainel: ${report.panel}` : ''}`,
    ...report.warnings.map(warningText),
    ...report.groups.map(({ label, count, advice }) => `${label}: ${number(count)}\n  ${advice}`),
    ...(report.note ? [report.note] : []),
    ...report.lists.flatMap(({ title, rows }) => [
      title.toUpperCase(),
      ...rows.map((row) => itemText(row, report.panel)),
    ]),
  ]);
  return `${paragraphs.join('\n\n')}\n`;
}
