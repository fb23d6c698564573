/** A period's items with all their requests and replies, for an archive that outlives `RETENTION`. */
import { chunk, omit, pick } from 'es-toolkit';
import { Situacao } from '../../workflows/contract';
import type { Service } from '../../activities/capture/service';
import { findItems } from '../../activities/ledger/items';
import type { Ledger } from '../../activities/ledger/ledger';
import { pagesMatching, type Criteria } from '../../activities/ledger/listing';
import { attemptsOf } from '../../activities/ledger/retention';
import { daysIn, type Day } from '../../activities/platform/days';
import { groupBy } from '../../activities/platform/lists';
import { ledgerTime } from '../../activities/platform/time';
import type { Period } from './closing/period';

// prettier-ignore
const COLUMNS = [
  'token', 'acao', 'chave', 'situacao', 'cause', 'mensagem', 'data_adicionado', 'data', 'dismissed_at', 'day', 'amount',
  'sent_day', 'sent_amount', 'sent_digest', 'fiscal_key', 'conteudo',
] as const;
const LISTED_AT_ONCE = 10_000;
const READ_AT_ONCE = 200;

/** A sale belongs to its day of issue, and any other record to the day of its last change. */
function criteriaFor(service: Service, day: Day): Criteria {
  if (service.sale) return { firstDay: day, lastDay: day };
  return { since: ledgerTime(day), until: ledgerTime(`${day} 23:59:59.999`) };
}

/** Day by day. Memory does not grow with the period. */
export async function* exportedItems(ledger: Ledger, service: Service, period: Period) {
  for (const day of daysIn(period)) {
    const criteria = { ...criteriaFor(service, day), branch: period.branch };
    for (const situacao of Object.values(Situacao)) {
      for await (const page of pagesMatching(ledger, { acao: service.name, situacao }, criteria, LISTED_AT_ONCE)) {
        for (const tokens of chunk(
          page.map(({ token }) => token),
          READ_AT_ONCE,
        )) {
          const attempts = groupBy(await attemptsOf(ledger.db, tokens), ({ token }) => token);
          for (const item of (await findItems(ledger.db, tokens)).values()) {
            const own = (attempts.get(item.token) ?? []).map((attempt) => omit(attempt, ['id', 'token']));
            yield { ...pick(item, COLUMNS), attempts: own };
          }
        }
      }
    }
  }
}
