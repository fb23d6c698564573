/** Compares what was posted with what LINX and Protheus show now. Nothing here ever posts again. */
import type { Stores } from '../capture/stores';
import { storeFindings, type Difference } from '../ledger/discrepancies';
import { findItems, itemsWith, partsOfItem } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import type { Item } from '../ledger/tables';
import { sameKey } from '../platform/keys';
import type { Settings } from '../platform/settings';
import { displayDay, epochOf } from '../platform/time';
import { comparedFields, inAnyOrder, receiptOf, receiptOfItem, type Receipt } from './receipts';
import { contentOf, type ProtheusService } from './service';

export const LEFT_LINX: Difference = { detail: 'Foi enviado ao Protheus, e não está mais no LINX', digest: '' };
export const NOT_IN_PROTHEUS: Difference = { detail: 'Consta como integrado, e o Protheus não o mostra', digest: '' };
const NOT_SHOWN_YET: Difference = {
  detail: 'Foi integrado há pouco, e o Protheus ainda não o mostra. Pode ser só demora da consulta',
  digest: '',
};

/** The view may lag behind a delivery, so its silence proves nothing until half of `STUCK_AFTER` has passed. */
export const mayYetShow = ({ data }: Pick<Item, 'data'>, { STUCK_AFTER }: Settings): boolean =>
  Date.now() - epochOf(data) < STUCK_AFTER / 2;

/** What can be said of a delivered item that the view does not list. */
export const absenceOf = (item: Pick<Item, 'data'>, settings: Settings): Difference =>
  mayYetShow(item, settings) ? NOT_SHOWN_YET : NOT_IN_PROTHEUS;

const MOST_NAMED_FIELDS = 12;

/**
 * How LINX's present version of each posted item, by token, differs from what was sent. It only reads.
 * An item that cannot be compared is left out, so its stored discrepancy is neither changed nor dropped.
 */
export async function findChanges(
  stores: Stores,
  service: ProtheusService,
  current: ReadonlyMap<string, SourceRecord>,
) {
  const findings = new Map<string, Difference | undefined>();
  for (const item of await itemsWith(stores.ledger.db, 'token', [...current.keys()], ['token', 'sent_digest'])) {
    const record = current.get(item.token);
    const change = record && item.sent_digest ? await changeOf(stores, service, item, record) : 'cannot tell';
    if (change !== 'cannot tell') findings.set(item.token, change === 'none' ? undefined : change);
  }
  return findings;
}

async function changeOf(
  { ledger, settings }: Stores,
  service: ProtheusService,
  { token, sent_digest }: Pick<Item, 'token' | 'sent_digest'>,
  { content, digest }: SourceRecord,
): Promise<Difference | 'none' | 'cannot tell'> {
  const record = service.definition.source.parse(content);
  const mapped = service.definition.map(record);
  if ('problem' in mapped) return { detail: `Mudou no LINX depois do envio: ${mapped.problem}`, digest };
  const now = receiptOf(service, record, mapped.body);
  if (now.sent_digest === sent_digest) return 'none';
  const item = (await findItems(ledger.db, [token])).get(token);
  const unread = service.definition.unreadFields?.(record, settings) ?? [];
  const differences = item ? [...saleChanges(item, now), ...fieldChanges(service, item, mapped.body, unread)] : [];
  // An unread field changes the digest by its absence, so the digest alone proves no change.
  if (unread.length && !differences.length) return 'cannot tell';
  return { detail: ['Mudou no LINX depois do envio', ...differences].join('; '), digest: now.sent_digest ?? '' };
}

function saleChanges(sent: Receipt, now: Receipt): string[] {
  const reais = (amount: string | null) => `R$ ${amount?.replace('.', ',') ?? '?'}`;
  const date = (day: string | null) => (day === null ? '?' : displayDay(day));
  return [
    ...(sent.sent_amount === now.sent_amount
      ? []
      : [`valor de ${reais(sent.sent_amount)} para ${reais(now.sent_amount)}`]),
    ...(sent.sent_day === now.sent_day ? [] : [`emissão de ${date(sent.sent_day)} para ${date(now.sent_day)}`]),
  ];
}

/** Names the fields and not their values, which may be personal. It needs the content that was sent. */
function fieldChanges(service: ProtheusService, item: Item, body: object, unread: readonly string[]): string[] {
  if (receiptOfItem(service, item)?.sent_digest !== item.sent_digest) return [];
  const sent = service.map(contentOf(item));
  const [before, after] = [comparedFields(service, 'body' in sent ? sent.body : {}), comparedFields(service, body)];
  const names = Object.keys({ ...before, ...after }).filter(
    (name) => !unread.includes(name) && inAnyOrder(before[name]) !== inAnyOrder(after[name]),
  );
  if (!names.length) return [];
  return [`campos ${names.slice(0, MOST_NAMED_FIELDS).join(', ')}${names.length > MOST_NAMED_FIELDS ? '…' : ''}`];
}

/** Lists those of these posted items that have changed, and drops the discrepancies of those that agree again. */
export async function noteChanges(
  stores: Stores,
  service: ProtheusService,
  current: ReadonlyMap<string, SourceRecord>,
) {
  await storeFindings(stores.ledger.db, service.name, 'changed', await findChanges(stores, service, current));
}

/** What LINX has under each item's own key, by token. One that has left LINX is left out. */
export async function ownRecords(
  stores: Stores,
  service: ProtheusService,
  items: readonly Pick<Item, 'token' | 'partes'>[],
) {
  const found = await service.reread(stores, items);
  return new Map(
    items.flatMap((item) => {
      const own = found.get(item.token)?.find(({ parts }) => sameKey(parts) === sameKey(partsOfItem(item)));
      return own ? [[item.token, own] as const] : [];
    }),
  );
}
