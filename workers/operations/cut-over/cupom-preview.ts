import { CUPOM_SERVICE, Situacao } from '../../../workflows/contract';
import type { Context } from '../../setup/context';
import { newItem, NO_BLOCKER } from '../../../activities/ledger/items';
import type { Item } from '../../../activities/ledger/tables';
import { chunks } from '../../../activities/platform/lists';
import { arrivalOf, neighbours, presence } from '../../../activities/services/protheus-cupom-fiscal/capture/enqueue';
import {
  place,
  type Arrival,
  type Placement,
} from '../../../activities/services/protheus-cupom-fiscal/capture/placement';
import { cupomOf, keyOf } from '../../../activities/services/protheus-cupom-fiscal/cupom';
import { assess, type Assessment } from '../../../activities/services/protheus-cupom-fiscal/delivery/assess';
import { toPayload } from '../../../activities/services/protheus-cupom-fiscal/rules/payload';
import type { EnqueueMode } from '../../../activities/capture/service';
import type { SourceRecord } from '../../../activities/ledger/records';
import { timestamp } from '../../../activities/platform/time';
import type { Preview } from './dry-run';

/** Puts cupons through the placement and the checks of a real delivery, on rows that are never stored. */
export async function previewCupons(context: Context, records: SourceRecord[], mode: EnqueueMode): Promise<Preview[]> {
  const previews: Preview[] = [];
  for (const arrivals of chunks(records.map(arrivalOf), 100)) {
    const rows = await neighbours(context.ledger.db, arrivals);
    const inLinx = await presence(context, arrivals);
    const items: Item[] = [];
    for (const arrival of arrivals) {
      const placement = place(arrival, rows, inLinx, mode, timestamp());
      const key = arrival.record.parts.join('-');
      if (placement.kind === 'write') items.push(unstoredItem(arrival, placement, mode));
      else previews.push({ key, outcome: 'skip', reason: 'Já enviado; o Protheus o tem ou pode tê-lo' });
    }
    const assessments = await assess(context, items);
    previews.push(...assessments.map((assessment, i) => previewOf(items[i] as Item, assessment)));
  }
  return previews;
}

function unstoredItem({ record, fiscalKey }: Arrival, placed: Placement & { kind: 'write' }, mode: EnqueueMode): Item {
  const item = newItem(CUPOM_SERVICE, record, timestamp());
  const { filial, doc } = keyOf(record.parts);
  return {
    ...item,
    ...NO_BLOCKER,
    token: placed.row?.token ?? item.token,
    branch: filial,
    document: doc,
    fiscal_key: fiscalKey,
    duplicate_of: placed.duplicateOf?.token ?? null,
    forced: mode === 'force' ? 1 : (placed.row?.forced ?? 0),
    retorno: null,
    tempo: null,
    attempt: null,
    expires_at: null,
    doubt: null,
    wake_at: null,
    day: null,
    amount: null,
    sent_day: null,
    sent_amount: null,
    sent_digest: null,
  };
}

function previewOf(item: Item, assessment: Assessment): Preview {
  const key = item.chave;
  switch (assessment.kind) {
    case 'ready':
      return { key, outcome: 'send', body: assessment.body };
    case 'present':
      return { key, outcome: 'skip', reason: 'Cupom encontrado no Protheus' };
    case 'held': {
      const { situacao, cause, mensagem } = assessment.hold;
      const payload = toPayload(cupomOf(item));
      const outcome = situacao === Situacao.error && cause !== 'incomplete' ? 'error' : 'held';
      return { key, outcome, reason: mensagem ?? undefined, ...('body' in payload && payload) };
    }
  }
}
