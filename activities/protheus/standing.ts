/** What a workflow may know of its item: no name, document or customer code. */
import type { OpenState, Standing } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { unfinishedFollowUps } from '../ledger/follow-ups';
import { lastZbIds } from '../ledger/history';
import { stateOf } from '../ledger/item-state';
import type { Item } from '../ledger/tables';
import { batchedLookUp } from '../platform/batched';
import { groupBy } from '../platform/lists';
import type { Settings } from '../platform/settings';
import { displayTime, epochOf } from '../platform/time';
import { masked } from './masking/mask';
import { recordOf, serviceOf, type ProtheusService } from './service';

/** Names the state of a row. A step that was decided on one revision is not carried out on another. */
export const revisionOf = ({ version, attempt, released, situacao, cause }: Item): string =>
  [version, attempt, released, situacao, cause].join();

export function safeText(service: ProtheusService, item: Item, message = item.mensagem ?? ''): string {
  const codes = item.conteudo === null ? undefined : service.definition.codes?.(recordOf(service, item));
  return masked(message, codes, item.branch ?? '') || `Veja a mensagem com: wosk queue show ${item.token}`;
}

/** Tells workflows where their items stand. Those that ask together share their queries. */
export class Standings {
  private readonly followUpsOf;
  private readonly lastZbIdOf;

  constructor(private readonly deps: Stores & { services: readonly ProtheusService[] }) {
    const { db } = deps.ledger;
    this.followUpsOf = batchedLookUp(async (tokens: string[]) =>
      groupBy(await unfinishedFollowUps(db, tokens), ({ token }) => token),
    );
    this.lastZbIdOf = batchedLookUp((tokens: string[]) => lastZbIds(db, tokens));
  }

  /** `zbId` is the one that the item has just been given. */
  async of(item: Item, zbId?: string): Promise<Standing> {
    const { services, settings } = this.deps;
    const [state, service] = [stateOf(item), serviceOf(services, item)];
    if (state.kind === 'failed') return { ...state, zbId, message: safeText(service, item) };
    if (state.kind === 'delivered') {
      const followUps = (await this.followUpsOf(item.token)) ?? [];
      return { ...state, zbId, followUps: followUps.map(({ name }) => name) };
    }
    return {
      kind: state.kind,
      situacao: item.situacao,
      cause: item.cause ?? undefined,
      zbId: zbId ?? (state.kind === 'awaiting callback' ? await this.lastZbIdOf(item.token) : undefined),
      detail: detailOf(state.kind, service, item),
      since: displayTime(item.data),
      until: item.expires_at ? displayTime(item.expires_at) : undefined,
      timeoutMs: Math.ceil(Math.min(timeoutOf(state.kind, item, settings), settings.LONGEST_WAIT)),
    };
  }
}

function detailOf(state: OpenState, service: ProtheusService, item: Item): string {
  if (state === 'origin missing') return item.blocker_key ?? '';
  // It quotes no reply and no record: only a status or an error's code.
  if (state === 'unreachable') return item.mensagem ?? '';
  return state === 'lines missing' ? safeText(service, item) : '';
}

/** Most waits end by a signal, and their timer only covers a lost one. */
function timeoutOf(state: OpenState, item: Item, { RETRY_FIRST, CUPOM_SETTLE }: Settings): number {
  if (item.expires_at && (state === 'sending' || state === 'awaiting callback')) {
    return epochOf(item.expires_at) - Date.now() + 1;
  }
  if (state !== 'lines missing' || item.cause) return Infinity;
  // Lines usually follow within moments, so the first looks come soon and then thin out.
  const age = Date.now() - epochOf(item.data_adicionado);
  return Math.min(Math.max(RETRY_FIRST, age), CUPOM_SETTLE - age + 1);
}
