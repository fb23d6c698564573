/** The frame of every page, and the pieces that several share. */
import { html, type Content, type Html } from '../../../activities/platform/html';
import type { Listed } from '../../operations/filter';
import { LONGEST_SEARCH } from '../../operations/search';
import { CAUSE_LABELS, SITUACAO_LABELS } from '../../../activities/jobs/report/labels';
import { cut } from '../../../activities/platform/text';
import { displayTime } from '../../../activities/platform/time';
import { Situacao } from '../../../workflows/contract';

export interface Page {
  title: string;
  body: Content;
  search?: string;
  /** Seconds after which the browser loads it again. */
  refresh?: number;
}

export type Query = Record<string, string | number | undefined>;

export const ROOT = '/painel';

export function link(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return `${ROOT}/${path}${given.length ? `?${search.toString()}` : ''}`;
}

export const itemLink = ({ token }: Pick<Listed, 'token'>): string => link(`item/${token}`);

export const number = (count: number): string => count.toLocaleString('pt-BR');
export const plural = (count: number, one: string, many: string): string =>
  `${number(count)} ${count === 1 ? one : many}`;

export function stateTag({ situacao, cause }: Pick<Listed, 'situacao' | 'cause'>): Html {
  const tone = situacao === Situacao.success ? 'good' : cause ? 'bad' : 'wait';
  return html`<span class="tag ${tone}">${cause ? CAUSE_LABELS[cause] : SITUACAO_LABELS[situacao]}</span>`;
}

/** Pairs of a term and its value. One with no value is left out. */
export function facts(pairs: readonly (readonly [string, Content])[]): Html {
  const rows = pairs.map(([term, value]) =>
    value
      ? html`<dt>${term}</dt>
          <dd>${value}</dd>`
      : '',
  );
  return html`<dl class="facts">${rows}</dl>`;
}

export const card = (title: string, body: Content): Html =>
  html`<section class="card">
    <h2>${title}</h2>
    ${body}
  </section>`;

export function itemTable(items: readonly Listed[]): Html {
  const rows = items.map(
    (item) =>
      html`<tr>
        <td><a href="${itemLink(item)}">${item.chave}</a><br /><span class="soft">${item.acao}</span></td>
        <td>${stateTag(item)}</td>
        <td class="soft">${displayTime(item.data)}</td>
        <td class="text">${cut(item.mensagem ?? '', 200)}</td>
      </tr>`,
  );
  return html`<div class="scroll">
    <table class="items">
      <thead>
        <tr>
          <th>Chave</th>
          <th>Situação</th>
          <th>Desde</th>
          <th>Mensagem</th>
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
  </div>`;
}

export function notice(title: string, text: Content): Page {
  const body = html`<h1>${title}</h1>
    <section class="card">
      <p>${text}</p>
      <p><a href="${ROOT}">Voltar à visão geral</a></p>
    </section>`;
  return { title, body };
}

export function framed({ title, body, search, refresh }: Page): Html {
  return html`<!doctype html>
    <html lang="pt-BR">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        ${refresh && html`<meta http-equiv="refresh" content="${refresh}" />`}
        <title>${title} · wosk</title>
        <link rel="stylesheet" href="${link('estilo.css')}" />
      </head>
      <body>
        <header class="top">
          <div class="row">
            <a class="brand" href="${ROOT}"><b>wosk</b> Painel da integração</a>
            <form role="search" action="${link('busca')}">
              <input
                type="search"
                name="q"
                value="${search}"
                maxlength="${LONGEST_SEARCH}"
                required
                aria-label="Buscar"
                placeholder="Filial e cupom, CPF ou nome"
              />
              <button>Buscar</button>
            </form>
          </div>
        </header>
        <main>${body}</main>
      </body>
    </html>`;
}
