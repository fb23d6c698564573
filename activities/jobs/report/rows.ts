import { setImmediate as nextTurn } from 'node:timers/promises';
import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../capture/stores';
import { itemPages } from '../../ledger/items';
import type { Item } from '../../ledger/tables';
import type { Service } from '../../capture/service';
import { displayTime, timestamp } from '../../platform/time';
import { cleanMessage } from './clean-up';
import { CAUSE_LABELS, SITUACAO_LABELS, STUCK_SITUACOES } from './labels';

export type ReportStores = Pick<Stores, 'ledger' | 'settings'>;

/** What a report lists, in its order. */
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

/** Every error, or the items that have been in another situação for too long, oldest first. */
export async function* reportedPages<C extends keyof Item>(
  { ledger, settings }: ReportStores,
  service: Service,
  situacao: Reported,
  columns: readonly C[],
) {
  const until = timestamp(Date.now() - (situacao === Situacao.error ? 0 : settings.STUCK_AFTER));
  for await (const page of itemPages(ledger.db, { acao: service.name, situacao, until }, columns)) {
    yield page;
    // SQLite answers without yielding, and requests in flight need their turn.
    await nextTurn();
  }
}

export async function* reportRows(
  stores: ReportStores,
  service: Service,
  situacoes: readonly Reported[] = REPORTED,
): AsyncGenerator<ReportRow> {
  const columns = ['chave', 'partes', 'conteudo', 'data_adicionado', 'cause', 'mensagem'] as const;
  for (const situacao of situacoes) {
    for await (const page of reportedPages(stores, service, situacao, columns)) {
      for (const item of page) {
        yield {
          token: item.token,
          chave: item.chave,
          own: service.reportColumns(item),
          captured: displayTime(item.data_adicionado),
          processed: displayTime(item.data),
          reason: item.cause ? CAUSE_LABELS[item.cause] : SITUACAO_LABELS[situacao],
          message: situacao === Situacao.error ? cleanMessage(item, service.destination) : (item.mensagem ?? ''),
        };
      }
    }
  }
}
