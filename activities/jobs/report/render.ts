import { html, type Html } from '../../platform/html';
import type { Report } from './compose';
import type { ReportRow } from './rows';

export const titleOf = ({ service, headline }: Report): string => `${service}: ${headline}`;

// One style sheet and bare rows, as Gmail hides what comes after about 100 kB.
// prettier-ignore
const STYLE = html`<style>
body{font:14px/1.45 Arial,sans-serif;color:#1f2933;background:#fff;margin:16px;max-width:1100px}
h1{font-size:20px;margin:24px 0 2px}h2{font-size:16px;margin:24px 0 6px}
table{border-collapse:collapse;width:100%}
th{background:#eef1f4;font-size:12px;text-align:left;white-space:nowrap}
th,td{padding:6px 8px;border-top:1px solid #d9dee3;vertical-align:top}
.id{color:#5f6b76;font-size:11px;border:0;padding-top:0}
.warning{background:#fff4e0;border-left:4px solid #c76a00;padding:8px 12px}
</style>`;

/** A service with no columns of its own is known by its key. */
const columnsOf = ({ own, chave }: ReportRow) => (Object.keys(own).length ? own : { Chave: chave });

// prettier-ignore
function table(headings: string[], rows: Html[]): Html {
  return html`<table cellpadding="6" cellspacing="0"><tr>${headings.map((text) => html`<th align="left">${text}</th>`)}</tr>
${rows}</table>`;
}

// prettier-ignore
function itemRow(row: ReportRow): Html {
  const own = Object.values(columnsOf(row)).map((value) => html`<td>${value}</td>`);
  const message = row.message.split('\n').map((line) => html`${line}<br>`);
  return html`<tr>${own}<td><b>${row.reason}.</b> ${message}</td><td>${row.captured}</td><td>${row.processed}</td></tr>
<tr><td class="id" colspan="${own.length + 3}">Chave ${row.chave} · Token ${row.token}</td></tr>
`;
}

// prettier-ignore
function section(report: Report): Html {
  const groups = report.groups.map(({ label, count, advice }) =>
    html`<tr><td nowrap><b>${label}</b></td><td align="right">${count.toLocaleString('pt-BR')}</td><td>${advice}</td></tr>`);
  const lists = report.lists.map(({ title, rows }) => {
    const own = rows[0] ? Object.keys(columnsOf(rows[0])) : [];
    return html`<h2>${title}</h2>${table([...own, 'Motivo', 'Capturado em', 'Processado em'], rows.map(itemRow))}`;
  });
  return html`<h1>${titleOf(report)}</h1>
<div>${report.origin}</div>
${report.warnings.map(({ title, text }) => html`<p class="warning"><b>${title}.</b> ${text}</p>`)}
${groups.length > 0 && html`<h2>Resumo por causa</h2>${table(['Causa', 'Registros', 'O que fazer'], groups)}`}
${report.note && html`<p>${report.note}</p>`}
${lists}`;
}

// prettier-ignore
export function renderHtml(reports: readonly Report[]): string {
  return html`<!doctype html>
<html lang="pt-BR"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Relatório de falhas</title>${STYLE}</head>
<body>${reports.map(section)}</body></html>
`.toString();
}

function itemText(row: ReportRow): string {
  const fields = {
    ...row.own,
    Chave: row.chave,
    Token: row.token,
    'Capturado em': row.captured,
    'Processado em': row.processed,
  };
  const lines = [...Object.entries(fields), [row.reason, row.message]].map(([name, value]) => `${name}: ${value}`);
  return lines.map((line) => line.replaceAll('\n', '\n  ')).join('\n');
}

export function renderText(reports: readonly Report[]): string {
  const paragraphs = reports.flatMap((report) => [
    `${titleOf(report)}\n${report.origin}`,
    ...report.warnings.map(({ title, text }) => `${title}. ${text}`),
    ...report.groups.map(({ label, count, advice }) => `${label}: ${count.toLocaleString('pt-BR')}\n  ${advice}`),
    ...(report.note ? [report.note] : []),
    ...report.lists.flatMap(({ title, rows }) => [title.toUpperCase(), ...rows.map(itemText)]),
  ]);
  return `${paragraphs.join('\n\n')}\n`;
}
