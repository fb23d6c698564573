/** Puts records through the placement and the checks of a real delivery, on rows that are never stored. */
import { chunk } from 'es-toolkit';
import type { EnqueueMode } from '../capture/service';
import type { Stores } from '../capture/stores';
import { stateOf } from '../ledger/item-state';
import { newItem, NO_BLOCKER } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import type { Item } from '../ledger/tables';
import { timestamp } from '../platform/time';
import { assess, type Assessment } from './assess';
import type { Blocker, Shortfall } from './definition';
import { lookUpBlockers } from './dependencies';
import { identityColumns } from './enqueue';
import { foundMessage } from './evidence';
import { place } from './placement';
import { contentOf, type ProtheusService } from './service';
import { lookAround, neighbours } from './surroundings';

/** What a capture would do with one record. `reason` is the message that the ledger would hold. */
export interface Preview {
  key: string;
  outcome: 'send' | 'held' | 'error' | 'skip' | 'not found';
  reason?: string;
  body?: object;
}

// prettier-ignore
const NEVER_SENT = {
  ...NO_BLOCKER, retorno: null, tempo: null, attempt: null, expires_at: null, doubt: null, wake_at: null, sent_day: null,
  sent_amount: null, sent_digest: null,
};

export async function previewRecords(stores: Stores, service: ProtheusService, all: SourceRecord[], mode: EnqueueMode) {
  const previews: Preview[] = [];
  for (const records of chunk(all, 100)) {
    const rows = await neighbours(stores.ledger.db, service, records);
    const surroundingsOf = await lookAround(stores, service, records);
    const items: Item[] = [];
    for (const record of records) {
      const placement = place(record, surroundingsOf(record, rows), mode, timestamp());
      if (placement.kind !== 'write') {
        previews.push({
          key: record.parts.join('-'),
          outcome: 'skip',
          reason: 'Já enviado; o Protheus o tem ou pode tê-lo',
        });
        continue;
      }
      const item = { ...newItem(service.name, record, timestamp()), ...identityColumns(service, record, placement) };
      const forced = mode === 'force' ? 1 : (placement.row?.forced ?? 0);
      items.push({ ...item, ...NEVER_SENT, token: placement.row?.token ?? item.token, forced });
    }
    const assessments = await assess(stores, service, items);
    previews.push(...assessments.map((assessment, i) => previewOf(service, items[i] as Item, assessment)));
  }
  return previews;
}

function previewOf(service: ProtheusService, item: Item, assessment: Assessment): Preview {
  const key = item.chave;
  switch (assessment.kind) {
    case 'ready':
      return { key, outcome: 'send', body: assessment.body };
    case 'in Protheus':
      return { key, outcome: 'skip', reason: foundMessage(service) };
    case 'not now': {
      const { obstacle } = assessment;
      const mapped = service.map(contentOf(item));
      const outcome = stateOf(obstacle).kind === 'failed' ? 'error' : 'held';
      return { key, outcome, reason: obstacle.mensagem ?? undefined, ...('body' in mapped && mapped) };
    }
  }
}

/** What would keep each content waiting, whether or not Protheus has it already. */
export async function reasonsToWait(
  stores: Stores,
  service: ProtheusService,
  contents: readonly string[],
): Promise<{ shortfalls: Shortfall[]; blocker?: Blocker }[]> {
  const { definition } = service;
  const records = contents.map((content) => definition.source.parse(content));
  const blockerOf = await lookUpBlockers(stores, service, records);
  return records.map((record) => ({
    shortfalls: definition.complete?.(record, stores.settings) ?? [],
    blocker: blockerOf(record),
  }));
}
