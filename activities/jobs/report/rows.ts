import { Situacao } from '../../../workflows/contract';
import type { Service } from '../../capture/service';
import { STUCK_SITUACOES, type HealthStores } from '../../health/health';
import { CAUSE_LABELS, DISCREPANCY_LABELS, SITUACAO_LABELS } from '../../health/labels';
import { waitStartColumn } from '../../ledger/counts';
import { discrepanciesOf, openDiscrepancies } from '../../ledger/discrepancies';
import { getItem, itemPages } from '../../ledger/items';
import type { Item } from '../../ledger/tables';
import { paced } from '../../platform/paced';
import { displayTime, timestamp } from '../../platform/time';
import { cleanMessage } from './clean-up';

/** The situações that a report lists, in its order. */
export const REPORTED = [Situacao.error, ...STUCK_SITUACOES] as const;
export type Reported = (typeof REPORTED)[number];

/** One item, as people read it. */
export interface ReportRow {
  token: string;
  chave: string;
  own: Record<string, string>;
  captured: string;
  processed: string;
  reason: string;
  message: string;
}

const SHOWN = ['chave', 'partes', 'conteudo', 'data_adicionado'] as const;
const DISCREPANCIES_AT_ONCE = 200;

/** Every error that nobody has dismissed, or the items that have waited too long in another situação, oldest first. */
export async function* reportedPages<C extends keyof Item>(
  { ledger, settings }: HealthStores,
  service: Service,
  situacao: Reported,
  columns: readonly C[],
) {
  const overdue = timestamp(Date.now() - (situacao === Situacao.error ? 0 : settings.STUCK_AFTER));
  const range = { acao: service.name, situacao, until: timestamp() };
  const pages = itemPages(ledger.db, range, [...columns, 'data_adicionado', 'dismissed_at'] as const);
  for await (const page of paced(pages, undefined)) {
    yield page.filter((item) => !item.dismissed_at && item[waitStartColumn(situacao)] <= overdue);
  }
}

function rowOf(service: Service, item: Pick<Item, (typeof SHOWN)[number] | 'token' | 'data'>) {
  const [captured, processed] = [displayTime(item.data_adicionado), displayTime(item.data)];
  return { token: item.token, chave: item.chave, own: service.reportColumns(item), captured, processed };
}

export async function* itemRows(
  stores: HealthStores,
  service: Service,
  situacoes: readonly Reported[],
): AsyncGenerator<ReportRow> {
  for (const situacao of situacoes) {
    for await (const page of reportedPages(stores, service, situacao, [...SHOWN, 'cause', 'mensagem'])) {
      for (const item of page) {
        yield {
          ...rowOf(service, item),
          reason: item.cause ? CAUSE_LABELS[item.cause] : SITUACAO_LABELS[situacao],
          message: situacao === Situacao.error ? cleanMessage(item, service.destination) : (item.mensagem ?? ''),
        };
      }
    }
  }
}

export async function* discrepancyRows({ ledger: { db } }: HealthStores, service: Service): AsyncGenerator<ReportRow> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const page: { token: string }[] = await openDiscrepancies(db, service.name, DISCREPANCIES_AT_ONCE, after);
    // By item, as a page may end between two discrepancies of one.
    for (const token of new Set(page.map((row) => row.token))) {
      const row = rowOf(service, await getItem(db, token));
      for (const { kind, detail, dismissed_at } of await discrepanciesOf(db, token)) {
        if (!dismissed_at) yield { ...row, reason: DISCREPANCY_LABELS[kind], message: detail };
      }
    }
    after = page[DISCREPANCIES_AT_ONCE - 1]?.token;
  }
}

export async function* allRows(stores: HealthStores, service: Service): AsyncGenerator<ReportRow> {
  yield* itemRows(stores, service, REPORTED);
  yield* discrepancyRows(stores, service);
}
