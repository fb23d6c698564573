import { html, type Content, type Html } from '../../../activities/platform/html';
import type { CauseGroup } from '../../../activities/health/error-groups';
import type { Hour } from '../../operations/last-day';
import type { ServiceStatus, SituacaoName } from '../../../activities/health/status';
import type { Reconciliation } from '../../../activities/jobs/reconcile/result';
import { CAUSE_LABELS, causeAdvice, DESTINATION_LABELS, SITUACAO_LABELS } from '../../../activities/jobs/report/labels';
import type { Settings } from '../../../activities/platform/settings';
import { ageOf, displayTime, epochOf, span, timestamp } from '../../../activities/platform/time';
import { Situacao } from '../../../workflows/contract';
import { chart } from './chart';
import { card, facts, itemLink, link, number, plural, type Page } from './layout';

export interface ServiceView {
  status: ServiceStatus;
  hours: Hour[];
  reconciliation?: Reconciliation;
}

const SHOWN: SituacaoName[] = ['success', 'pending', 'sending', 'error', 'suspended', 'awaitingCallback'];
const MOST_LACKING = 10;

export function overviewPage(views: readonly ServiceView[], settings: Settings): Page {
  const errors = views.reduce((sum, { status }) => sum + status.counts.error, 0);
  const calm = views.every(({ status }) => health(status, settings)[0] === 'good');
  const headline = errors
    ? `${plural(errors, 'item precisa', 'itens precisam')} de atenção`
    : calm
      ? 'Tudo em dia'
      : 'Nenhum erro, mas há o que conferir';
  const groups = views.flatMap(({ status }) => status.errors.map((group) => errorGroup(status, group)));
  const body = html`<div class="row">
      <h1>${headline}</h1>
      <p class="soft">${displayTime(timestamp())}, horário de Brasília</p>
    </div>
    <div class="services">${views.map((view) => serviceCard(view, settings))}</div>
    ${card(
      'Erros por causa',
      groups.length
        ? html`<ul class="list">
            ${groups}
          </ul>`
        : html`<p class="soft">Nenhum item com erro.</p>`,
    )}
    ${card(
      'Última conciliação',
      html`<ul class="list">
        ${views.map(reconciled)}
      </ul>`,
    )}`;
  return { title: 'Visão geral', body };
}

function health(
  { service, paused, capture, counts, lagMs, since }: ServiceStatus,
  settings: Settings,
): [string, string] {
  const { STUCK_AFTER } = settings;
  const older = (time: string | undefined, ms: number) => time !== undefined && Date.now() - epochOf(time) > ms;
  if (paused) return ['wait', 'Em pausa'];
  if (capture.state === 'problema') return ['bad', 'Falha na captura'];
  if (!capture.finishedAt) return ['wait', 'Sem captura'];
  if (older(capture.finishedAt, STUCK_AFTER + settings.of(service).CAPTURE_INTERVAL)) return ['bad', 'Captura parada'];
  if (counts.error) return ['bad', 'Com erros'];
  const stuck = [since.sending, since.suspended, since.awaitingCallback].some((time) => older(time, STUCK_AFTER));
  return stuck || lagMs > STUCK_AFTER ? ['wait', 'Em atraso'] : ['good', 'Em dia'];
}

function serviceCard({ status, hours }: ServiceView, settings: Settings): Html {
  const { service, counts, capture, oldest, followUps } = status;
  const [tone, label] = health(status, settings);
  const figures = SHOWN.map((name) => {
    const [count, situacao] = [counts[name], Situacao[name]];
    const value = count
      ? html`<a class="${name === 'error' && 'alarm'}" href="${link('itens', { service, situacao })}"
          >${number(count)}</a
        >`
      : html`<span class="zero">0</span>`;
    return html`<div>
      <dt>${SITUACAO_LABELS[situacao]}</dt>
      <dd>${value}</dd>
    </div>`;
  });
  return html`<section class="card">
    <div>
      <h2>${service}</h2>
      <div class="row">
        <p class="soft">do LINX para o ${DESTINATION_LABELS[status.destination]}</p>
        <span class="tag ${tone}">${label}</span>
      </div>
    </div>
    <dl class="counts">${figures}</dl>
    ${chart(hours)}
    ${facts([
      ['Atraso da fila', counts.pending ? span(status.lagMs) : 'nenhum'],
      ['Última captura', capture.finishedAt ? `há ${ageOf(capture.finishedAt)}` : 'ainda não houve'],
      ['Aberto mais antigo', oldest && html`<a href="${itemLink(oldest)}">há ${ageOf(oldest.data)}</a>`],
      ['Baixas a fazer no LINX', followUps > 0 && number(followUps)],
    ])}
    ${capture.state === 'problema' && html`<p class="note bad">${capture.message}</p>`}
  </section>`;
}

function errorGroup({ service, destination }: ServiceStatus, { cause, count, messages }: CauseGroup): Html {
  const filter = { service, situacao: Situacao.error, cause };
  const rows = messages.map(
    ({ id: group, pattern, count }) =>
      html`<li>
        <b>${number(count)}</b>
        <a href="${link('itens', { ...filter, group })}">${pattern || '(sem mensagem)'}</a>
        ${messages.length > 1 && html`<a href="${link('reenvio', { ...filter, group })}">Reenviar…</a>`}
      </li>`,
  );
  return html`<li>
    <div class="line">
      <div class="stack">
        <div class="row start">
          <h3>${CAUSE_LABELS[cause]}</h3>
          <a class="tag bad" href="${link('itens', filter)}">${plural(count, 'item', 'itens')}</a>
          <span class="soft">${service}</span>
        </div>
        <p class="soft">${causeAdvice(cause, destination)}</p>
      </div>
      <a class="button" href="${link('reenvio', filter)}">Reenviar…</a>
    </div>
    <ul class="messages">
      ${rows}
    </ul>
  </li>`;
}

function reconciled({ status: { service }, reconciliation }: ServiceView): Html {
  const row = (when: string, found?: Content) =>
    html`<li class="stack">
      <div class="row">
        <h3>${service}</h3>
        <span class="soft">${when}</span>
      </div>
      ${found}
    </li>`;
  if (!reconciliation) return row('ainda não foi feita');
  const { counts, lacking, finishedAt } = reconciliation;
  const mended = [
    counts.missed && plural(counts.missed, 'registro recuperado do LINX', 'registros recuperados do LINX'),
    counts.changed && plural(counts.changed, 'erro corrigido no LINX', 'erros corrigidos no LINX'),
    counts.settled && plural(counts.settled, 'cupom confirmado no Protheus', 'cupons confirmados no Protheus'),
  ].filter(Boolean);
  const cupons = lacking.slice(0, MOST_LACKING).map((cupom) => html` <a href="${itemLink(cupom)}">${cupom.cupom}</a>`);
  const missing = plural(counts.lacking, 'cupom integrado não consta', 'cupons integrados não constam');
  return row(displayTime(finishedAt), [
    mended.length > 0 && html`<p>${mended.join('; ')}.</p>`,
    counts.lacking > 0 &&
      html`<p class="note bad">${missing} no Protheus:${cupons}${counts.lacking > MOST_LACKING && ' …'}</p>`,
    !mended.length && !counts.lacking && html`<p class="soft">Nada a corrigir.</p>`,
  ]);
}
