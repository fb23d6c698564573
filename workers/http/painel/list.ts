import type { MessageGroup } from '../../../activities/health/error-groups';
import { CAUSE_LABELS, SITUACAO_LABELS } from '../../../activities/health/labels';
import { html, type Content, type Html } from '../../../activities/platform/html';
import { Situacao } from '../../../workflows/contract';
import type { ItemRow } from '../../operations/item-rows';
import { canRetryCause, messageList, valueLists } from './error-groups';
import { card, hiddenFields, itemTable, link, number, plural, type Page, type Query } from './layout';
import { LAST_PAGE, PAGE_SIZE, SELECTIONS, type ListQuery } from './list-query';

/** One page of a list. */
export interface Paged {
  rows: ItemRow[];
  page: number;
  total: number;
  /** The search stopped at `total`. */
  more?: boolean;
}

export interface ListView extends Paged {
  query: ListQuery;
  services: readonly string[];
  /** The message groups of the cause, or the one group, that the list is of. */
  groups: MessageGroup[];
  otherGroups: number;
}

const SEARCH_HINT =
  'Busque pela filial e o número do cupom (filial 01SD0001 cupom 123), pela chave da NFC-e, pelo código, CPF ou nome do cliente, ou por palavras de uma mensagem de erro. Um registro que ainda não foi capturado do LINX não aparece aqui.';

const titleOf = ({ total, more }: Paged): string =>
  total ? `${more ? 'Mais de ' : ''}${plural(total, 'item', 'itens')}` : 'Nada encontrado';

function heading(paged: Paged, path: string, query: Query, button?: Content): Html {
  const exported =
    paged.total > 0 && html`<a class="button" href="${link(`${path}.csv`, query)}">Exportar planilha</a>`;
  return html`<div class="row">
    <h1>${titleOf(paged)}</h1>
    <div class="row start">${button}${exported}</div>
  </div>`;
}

function pagedTable({ rows, page, total }: Paged, path: string, query: Query): Html {
  const skipped = (page - 1) * PAGE_SIZE;
  const to = (pagina: number, label: string) =>
    html`<a class="button" href="${link(path, { ...query, pagina })}">${label}</a>`;
  const hasNext = skipped + PAGE_SIZE < total;
  const range = rows.length ? `${number(skipped + 1)} a ${number(skipped + rows.length)}` : 'Nenhum nesta página,';
  return html`${itemTable(rows)}
    <nav class="row" aria-label="Páginas">
      <p class="soft">
        ${range} de ${number(total)}. ${hasNext && page === LAST_PAGE && 'Para ver os demais, filtre ou exporte.'}
      </p>
      <div class="row start">
        ${page > 1 && to(page - 1, 'Anterior')} ${hasNext && page < LAST_PAGE && to(page + 1, 'Próxima')}
      </div>
    </nav>`;
}

export function searchPage(paged: Paged, q: string): Page {
  const found = paged.total ? pagedTable(paged, 'busca', { q }) : html`<p>${SEARCH_HINT}</p>`;
  const body = html`${heading(paged, 'busca', { q })}
    <section class="card">${found}</section>`;
  return { title: titleOf(paged), body, search: q };
}

function select(name: string, label: string, chosen: string | number | undefined, options: [string, string][]): Html {
  const all = options.map(
    ([value, text]) => html`<option value="${value}" ${value === String(chosen ?? '') && 'selected'}>${text}</option>`,
  );
  return html`<label
    >${label}<select name="${name}">
      ${all}
    </select></label
  >`;
}

function filterForm({ query, services }: ListView): Html {
  const situacoes = [
    ...Object.entries(SITUACAO_LABELS),
    ...Object.entries(SELECTIONS).map(([value, { label }]): [string, string] => [value, label]),
  ];
  const named = services.map((name): [string, string] => [name, name]);
  const { cause, group, ...rest } = query;
  return html`<form class="filters" action="${link('itens')}">
      ${select('service', 'Serviço', query.service, [['', 'Todos'], ...named])}
      ${select('situacao', 'Situação', query.situacao, [['', 'Todas'], ...situacoes])}
      <label>Filial<input name="filial" value="${query.filial}" maxlength="255" /></label>
      <label>Vendas de<input type="date" name="de" value="${query.de}" /></label>
      <label>Até<input type="date" name="ate" value="${query.ate}" /></label>
      ${hiddenFields({ cause, group })}<button>Filtrar</button>
    </form>
    ${
      (cause ?? group) &&
      html`<p class="soft">
        Só ${group ? 'um grupo de mensagens' : 'os erros'}${cause && ` da causa “${CAUSE_LABELS[cause]}”`}.
        <a href="${link('itens', rest)}">Tirar este filtro</a>
      </p>`
    }`;
}

/** Counted for the whole service, whatever branch or day the list is narrowed to. */
function groupsCard({ query: { service, cause, group }, groups, otherGroups }: ListView): Content {
  const [first] = groups;
  if (!first || !service || !cause) return false;
  if (group) {
    return card(first.pattern || '(sem mensagem)', [
      html`<p class="soft">Em todas as filiais e dias.</p>`,
      valueLists(first),
    ]);
  }
  const rest = otherGroups > 0 && html`<p class="soft">E mais ${plural(otherGroups, 'mensagem', 'mensagens')}.</p>`;
  return card('Mensagens, em todas as filiais e dias', [messageList(service, cause, groups), rest]);
}

export function listPage(view: ListView): Page {
  const { query, total } = view;
  const canRetry = total > 0 && query.service && query.situacao === Situacao.error && canRetryCause(query.cause);
  const retry = canRetry && query.cause && html`<a class="button" href="${link('reenvio', query)}">Reenviar…</a>`;
  const found = total ? pagedTable(view, 'itens', query) : html`<p>Nenhum item atende a este filtro.</p>`;
  const body = html`${heading(view, 'itens', query, retry)} ${groupsCard(view)}
    <section class="card">${filterForm(view)}${found}</section>`;
  return { title: titleOf(view), body };
}
