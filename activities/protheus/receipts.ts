/** A receipt is the day, the amount and a hash of what Protheus was given. It tells a later change from a new stamp. */
import { omit } from 'es-toolkit';
import { Situacao } from '../../workflows/contract';
import { mayBeInProtheus } from '../ledger/item-state';
import { findItems, itemPages, updateItems, type Changes } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import { digestOf } from '../ledger/records';
import { readState, writeState } from '../ledger/state';
import type { Item } from '../ledger/tables';
import { isObject } from '../platform/json';
import { paced } from '../platform/paced';
import { timestamp } from '../platform/time';
import { recordOf, type ProtheusService } from './service';

export type Receipt = Pick<Item, 'sent_day' | 'sent_amount' | 'sent_digest'>;

const LONGEST_AMOUNT = 64;

export function saleColumns({ definition }: ProtheusService, record: unknown): Pick<Item, 'day' | 'amount'> {
  const { day = null, amount = null } = definition.sale?.(record) ?? {};
  return { day, amount: amount && amount.length <= LONGEST_AMOUNT ? amount : null };
}

const holdsList = (value: unknown): boolean => isObject(value) && Object.values(value).some(Array.isArray);

/** JSON in which the order of lines does not count, as views give them in none. */
export function inAnyOrder(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inAnyOrder).sort().join()}]`;
  if (!holdsList(value)) return JSON.stringify(value);
  const fields = Object.entries(value as object).map(([name, field]) => `${JSON.stringify(name)}:${inAnyOrder(field)}`);
  return `{${fields.join()}}`;
}

export const comparedFields = ({ definition }: ProtheusService, body: object): Record<string, unknown> =>
  omit(body as Record<string, unknown>, definition.notCompared ?? []);

export function receiptOf(service: ProtheusService, record: unknown, body: object): Receipt {
  const { day, amount } = saleColumns(service, record);
  return { sent_day: day, sent_amount: amount, sent_digest: digestOf(inAnyOrder(comparedFields(service, body))) };
}

/** The receipt of the content that the ledger holds. There is none if that is purged, or gives no body. */
export function receiptOfItem(service: ProtheusService, item: Item): Receipt | undefined {
  if (item.conteudo === null) return undefined;
  const record = recordOf(service, item);
  const mapped = service.definition.map(record);
  return 'body' in mapped ? receiptOf(service, record, mapped.body) : undefined;
}

/** Gives the rows that schema 1 stored their day, amount and receipt, from their content. It walks a ledger once. */
export async function addMissingReceipts(ledger: Ledger, service: ProtheusService, signal?: AbortSignal) {
  const done = `receipts/${service.name}`;
  if (await readState(ledger.db, done)) return;
  const columnsFor = (item: Item): Changes => ({
    ...saleColumns(service, recordOf(service, item)),
    ...(mayBeInProtheus(item) && !item.sent_digest && receiptOfItem(service, item)),
  });
  for (const situacao of Object.values(Situacao)) {
    const pages = itemPages(ledger.db, { acao: service.name, situacao, until: timestamp() }, ['day', 'sent_digest']);
    for await (const page of paced(pages, signal)) {
      const tokens = page.filter(({ day, sent_digest }) => !day || !sent_digest).map(({ token }) => token);
      await ledger.transaction(async (tx) => {
        const items = [...(await findItems(tx, tokens, ledger)).values()].filter(({ conteudo }) => conteudo !== null);
        await updateItems(
          tx,
          items.map((item) => [item.token, columnsFor(item)]),
        );
      });
    }
  }
  await writeState(ledger.db, done, true);
}
