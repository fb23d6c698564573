import { Situacao, type FinalCause, type OpenState } from '../../workflows/contract';
import type { Item } from './tables';

export type ItemState = { kind: OpenState } | { kind: 'delivered' } | { kind: 'failed'; cause: FinalCause };

/** The columns that decide an item's state. */
export type StateColumns = Pick<Item, 'situacao' | 'cause'> & Partial<Pick<Item, 'blocker_type'>>;

/** Where an item stands. The workflow, the commands, the panel and the report all switch on this. */
export function stateOf({ situacao, cause, blocker_type }: StateColumns): ItemState {
  switch (situacao) {
    case Situacao.pending:
      return { kind: blocker_type === 'linhas' ? 'lines missing' : 'pending' };
    case Situacao.sending:
      return { kind: 'sending' };
    case Situacao.success:
      return { kind: 'delivered' };
    case Situacao.suspended:
      if (blocker_type === 'cliente') return { kind: 'cliente missing' };
      return { kind: blocker_type === 'cupom' ? 'origin missing' : 'dependency missing' };
    case Situacao.awaitingCallback:
      return { kind: 'awaiting callback' };
    case Situacao.error:
      if (cause === 'incomplete') return { kind: 'lines missing' };
      if (cause === 'unreachable' || cause === 'outcome unknown') return { kind: cause };
      return { kind: 'failed', cause: cause ?? 'rejected' };
  }
}

const isOneOf =
  (...kinds: ItemState['kind'][]) =>
  (item: StateColumns): boolean =>
    kinds.includes(stateOf(item).kind);

/** Nothing more will be done for it, unless something changes. */
export const isClosed = isOneOf('delivered', 'failed');

/** Posted, and not refused: only an operator's `--force` may post it again. */
export const mayBeInProtheus = isOneOf('sending', 'awaiting callback', 'outcome unknown', 'delivered');

/** It waits for its lines or for another record, and an operator's `release` would send it as it is. */
export const isBlocked = isOneOf('lines missing', 'cliente missing', 'origin missing', 'dependency missing');
