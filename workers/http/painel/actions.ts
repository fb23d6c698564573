/** The pages around a button: what it is about to do, and what it did. */
import { html, type Content, type Html } from '../../../activities/platform/html';
import type { ItemRow } from '../../operations/item-rows';
import type { RetryOutcome, RetryPlan, RetryResult } from '../../operations/retry';
import { hiddenFields, itemLink, itemTable, link, notice, number, plural, ROOT, type Page, type Query } from './layout';

const EXCEPTIONS: Record<RetryOutcome, string> = {
  enqueued: 'voltou para a fila',
  protected: 'não foi reenviado, pois o Protheus pode já tê-lo',
  rekeyed: 'está no LINX com outro cliente, e foi lido com a nova chave',
  gone: 'não está mais no LINX',
};
export const MOST_NAMED = 50;

function form(path: string, fields: Query, label: string): Html {
  const back = fields.token ? itemLink({ token: String(fields.token) }) : ROOT;
  return html`<form class="row start" method="post" action="${link(path)}">
    ${hiddenFields(fields)}<button class="primary">${label}</button><a href="${back}">Cancelar</a>
  </form>`;
}

const page = (title: string, ...parts: Content[]): Page => ({
  title,
  body: html`<h1>${title}</h1>
    <section class="card">${parts}</section>`,
});

export function confirmRetryPage({ count, protected: kept }: RetryPlan, sample: ItemRow[], fields: Query): Page {
  const left =
    kept > 0 &&
    `${plural(kept, 'item fica como está', 'itens ficam como estão')}: o Protheus pode já ter o registro, e reenviar o duplicaria. Confira no Protheus e, só se faltar, peça à TI o reenvio forçado.`;
  if (!count) return notice('Nenhum item a reenviar', left || 'Nenhum item está mais nesta situação.');
  const items = plural(count, 'item', 'itens');
  return page(
    `Reenviar ${items}?`,
    html`<p>Cada item é lido de novo do LINX, com as correções feitas lá, e volta para a fila de envio.</p>`,
    left && html`<p class="note wait">${left}</p>`,
    form('reenvio', fields, `Reenviar ${items}`),
    itemTable(sample),
    count > sample.length && html`<p class="soft">E mais ${number(count - sample.length)}.</p>`,
  );
}

export function retryingPage(): Page {
  const text = html`<p>Os itens estão voltando para a fila. Esta página mostra o resultado quando terminar.</p>`;
  return { ...page('Reenvio em andamento', text), refresh: 1 };
}

export function retriedPage(result: RetryResult): Page {
  const named = result.exceptions.slice(0, MOST_NAMED);
  const rows = named.map(
    (item) => html`<li><a href="${itemLink(item)}">${item.chave}</a> ${EXCEPTIONS[item.outcome]}.</li>`,
  );
  const rest = result.protected + result.rekeyed + result.gone - named.length;
  return page(
    `${plural(result.enqueued, 'item voltou', 'itens voltaram')} para a fila`,
    html`<p><a href="${ROOT}">Acompanhar na visão geral</a></p>`,
    named.length > 0 &&
      html`<ul class="list">
        ${rows}
      </ul>`,
    rest > 0 && html`<p class="soft">E mais ${number(rest)} que não voltaram.</p>`,
  );
}

export function confirmReleasePage(rows: ItemRow[], fields: Query): Page {
  return page(
    'Liberar 1 item?',
    html`<p>
      Ele vai ao Protheus como está, sem esperar pelo que falta. O Protheus pode recusá-lo, ou aceitá-lo incompleto.
    </p>`,
    form('liberacao', fields, 'Liberar 1 item'),
    itemTable(rows),
  );
}
