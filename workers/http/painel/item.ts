import { html, type Content, type Html } from '../../../activities/platform/html';
import type { ItemStory, Link } from '../../operations/item-story';
import { isProtected } from '../../operations/retry';
import { causeAdvice, DESTINATION_LABELS, STUCK_ADVICE } from '../../../activities/jobs/report/labels';
import { ageOf, displayTime } from '../../../activities/platform/time';
import { Situacao } from '../../../workflows/contract';
import { card, facts, itemLink, link, number, plural, stateTag, type Page } from './layout';

const KINDS = { post: 'Envio', callback: 'Retorno do Protheus', expiry: 'Envio interrompido' };
const ACTIONS: Record<string, string> = {
  retry: 'Reenvio',
  'retry --force': 'Reenvio forçado',
  release: 'Liberação',
  capture: 'Captura por chave',
  'capture --force': 'Captura forçada',
};
const REFRESH_SECONDS = 3;

export function itemPage(story: ItemStory): Page {
  const { item, attempts, earlierAttempts, blockers, actions, followUps } = story;
  const { token, situacao } = item;
  const held = situacao === Situacao.suspended || item.blocker_type === 'linhas';
  const moving = held ? item.released > 0 : situacao === Situacao.pending || situacao === Situacao.sending;
  const tried = [
    earlierAttempts > 0 && html`<p class="soft">Antes destas, houve mais ${number(earlierAttempts)}.</p>`,
    attempts.length
      ? html`<ol class="list">
          ${attempts.map(attempt)}
        </ol>`
      : html`<p class="soft">Nada foi enviado.</p>`,
  ];
  const acted = actions.map(
    ({ at, actor, action }) => [displayTime(at), `${ACTIONS[action] ?? action}, por ${actor}`] as const,
  );
  const owed = followUps.map(
    ({ name, failures, message }) =>
      [name, failures ? `${plural(failures, 'falha', 'falhas')}: ${message}` : 'na fila'] as const,
  );
  const body = html`<div class="stack">
      <p class="soft">${item.acao}</p>
      <div class="row start">
        <h1>${item.chave}</h1>
        ${stateTag(item)}
      </div>
    </div>
    <section class="card">
      ${item.cause && html`<p class="note bad">${item.mensagem}</p>`}
      <p>${advice(story)}</p>
      ${facts([
        ['Mensagem', !item.cause && item.mensagem],
        ['Desde', `${displayTime(item.data)} (há ${ageOf(item.data)})`],
        ['Capturado em', displayTime(item.data_adicionado)],
        [
          'Mesma venda de',
          item.duplicate_of && html`<a href="${itemLink({ token: item.duplicate_of })}">outro cupom</a>`,
        ],
        ['Token', token],
      ])}
      <div class="row start">
        ${!moving && !isProtected(item) && html`<a class="button ${item.cause && 'primary'}" href="${link('reenvio', { token })}">Reenviar…</a>`}
        ${!moving && held && html`<a class="button" href="${link('liberacao', { token })}">Liberar…</a>`}
        <a class="button" href="${story.runUrl}">Ver no Temporal</a>
      </div>
    </section>
    ${
      blockers.length > 0 &&
      card(
        'O que ele aguarda',
        html`<ol class="list">
          ${blockers.map(blocker)}
        </ol>`,
      )
    }
    ${card('Tentativas', tried)} ${acted.length > 0 && card('Ações de operadores', facts(acted))}
    ${owed.length > 0 && card('Baixas a fazer no LINX', facts(owed))}
    ${card('Conteúdo', folded('O que foi lido do LINX', item.conteudo) || html`<p class="soft">Apagado ao fim do prazo de retenção.</p>`)}`;
  // The title reaches the browser's history, and a key may be a CPF.
  return { title: `Item de ${item.acao}`, body, refresh: moving && !story.paused ? REFRESH_SECONDS : undefined };
}

function advice({ item: { situacao, cause, blocker_type }, destination, paused }: ItemStory): string {
  const name = DESTINATION_LABELS[destination];
  if (cause) return causeAdvice(cause, destination);
  if (situacao === Situacao.success) return `O ${name} já tem este registro. Não há nada a fazer.`;
  if (situacao === Situacao.suspended || situacao === Situacao.awaitingCallback) return STUCK_ADVICE[situacao];
  if (blocker_type) return 'O cupom segue sozinho quando as suas linhas chegarem ao LINX.';
  return paused ? `O envio ao ${name} está em pausa.` : `A caminho do ${name}. Esta página se atualiza sozinha.`;
}

function blocker({ type, key, item }: Link, i: number): Html {
  const what: Record<Link['type'], Content> = {
    linhas: 'as suas linhas chegarem ao LINX',
    registro: `o registro ${key} ser integrado`,
    cliente: `o cliente ${key} chegar ao Protheus`,
    cupom: item
      ? html`o cupom de origem <a href="${itemLink(item)}">${key}</a> ${stateTag(item)}`
      : `o cupom de origem ${key}, que não foi capturado`,
  };
  return html`<li>${i ? 'Este, por sua vez, aguarda' : 'Aguarda'} ${what[type]}</li>`;
}

function attempt(row: ItemStory['attempts'][number]): Html {
  const details = [
    displayTime(row.started_at),
    row.status && `HTTP ${row.status}`,
    row.duration_ms !== null && `${number(row.duration_ms)} ms`,
    row.zb_id && `ZB_ID ${row.zb_id}`,
  ];
  return html`<li class="stack">
    <div class="row start">
      <h3>${KINDS[row.kind]}</h3>
      ${stateTag(row)}
      <span class="soft">${details.filter(Boolean).join(' · ')}</span>
    </div>
    <p>${row.message}</p>
    ${folded('O que foi enviado', row.request)} ${folded('O que foi respondido', row.reply)}
  </li>`;
}

function folded(summary: string, body: string | null): Content {
  return (
    body &&
    html`<details>
      <summary>${summary}</summary>
      <pre>${indented(body)}</pre>
    </details>`
  );
}

/** Only where that changes nothing but spaces: what was sent and answered is evidence. */
function indented(body: string): string {
  try {
    const value: unknown = JSON.parse(body);
    return JSON.stringify(value) === body ? JSON.stringify(value, null, 2) : body;
  } catch {
    return body;
  }
}
