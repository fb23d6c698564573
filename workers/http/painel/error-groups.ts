import type { CauseGroup, MessageGroup } from '../../../activities/health/error-groups';
import { CAUSE_LABELS, causeAdvice } from '../../../activities/health/labels';
import type { ServiceStatus } from '../../../activities/health/status';
import { html, type Content, type Html } from '../../../activities/platform/html';
import { Situacao, type Cause } from '../../../workflows/contract';
import { link, number, plural } from './layout';

/** The panel never resends an unknown outcome, and what got no answer is already being sent again. */
export const canRetryCause = (cause?: Cause | null): boolean => cause !== 'outcome unknown' && cause !== 'unreachable';

/** What each `#` of a group's pattern stands for, such as the products to register. */
export function valueLists({ values }: MessageGroup): Content {
  return values.map(({ label, distinct, commonest }) => {
    const named = commonest.map(({ value, count }) => (count > 1 ? `${value}\u00a0(${number(count)}×)` : value));
    const rest = distinct > commonest.length && ` e mais ${number(distinct - commonest.length)}`;
    return html`<p class="values"><span class="soft">${label}:</span> ${named.join(', ')}${rest}</p>`;
  });
}

export function messageList(service: string, cause: Cause, groups: readonly MessageGroup[], rest?: Content): Html {
  const rows = groups.map((group) => {
    const filter = { service, situacao: Situacao.error, cause, group: group.id };
    return html`<li>
      <b>${number(group.count)}</b>
      <div><a href="${link('itens', filter)}">${group.pattern || '(sem mensagem)'}</a>${valueLists(group)}</div>
      ${groups.length > 1 && canRetryCause(cause) && html`<a href="${link('reenvio', filter)}">Reenviar…</a>`}
    </li>`;
  });
  return html`<ul class="messages">
    ${rows}${rest}
  </ul>`;
}

export function causeGroup({ service, destination }: ServiceStatus, { cause, count, messages, others }: CauseGroup) {
  const filter = { service, situacao: Situacao.error, cause };
  const rest =
    others.count > 0 &&
    html`<li>
      <b>${number(others.count)}</b>
      <a href="${link('itens', filter)}">em mais ${plural(others.groups, 'mensagem', 'mensagens')}</a>
    </li>`;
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
      ${canRetryCause(cause) && html`<a class="button" href="${link('reenvio', filter)}">Reenviar…</a>`}
    </div>
    ${messageList(service, cause, messages, rest)}
  </li>`;
}
