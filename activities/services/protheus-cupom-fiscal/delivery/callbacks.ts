import { Situacao } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { appendAttempts, attemptRow } from '../../../ledger/history';
import { partsOfItem, withItem } from '../../../ledger/items';
import { judgeStoredCallback, storeCallback, type Callback } from '../../../protheus/store-callback';
import { cut } from '../../../platform/text';
import { epochOf } from '../../../platform/time';
import { counts, settle, wakeDependants, wakeUp } from './transitions';

export { storeCallback, type Callback };

/** A callback can beat the POST's reply, but not the POST. One from long before belongs to an earlier use of the id. */
const CLOCK_SLACK_MS = 3_600_000;

/**
 * Applies the stored callbacks whose `ZB_ID` some POST has been given: all of them, or those with one id.
 * The route and the sender each commit and then call this, so whichever comes second sees the other.
 */
export async function matchCallbacks(
  stores: Stores,
  only?: Pick<Callback, 'filial' | 'id'>,
  wake = true,
): Promise<number> {
  const { ledger, settings } = stores;
  let query = ledger.db
    .selectFrom('wosk_callback as c')
    .innerJoin('wosk_attempt as a', (join) =>
      join.onRef('a.zb_filial', '=', 'c.zb_filial').onRef('a.zb_id', '=', 'c.zb_id'),
    )
    .select(['c.id', 'c.body', 'c.received_at', 'a.token', 'a.attempt', 'a.started_at'])
    .where('c.token', 'is', null);
  if (only) query = query.where('c.zb_filial', '=', only.filial).where('c.zb_id', '=', only.id);
  const pairs = (await query.execute())
    .filter((pair) => epochOf(pair.received_at) + CLOCK_SLACK_MS >= epochOf(pair.started_at))
    .sort((a, b) => a.id - b.id || b.started_at.localeCompare(a.started_at));

  let matched = 0;
  for (const { id, body, received_at, token, attempt } of pairs) {
    const settled = await withItem(ledger, token, async (tx, item) => {
      // The purge does not come back to a cupom, so a repeat that arrives after it leaves no text behind.
      const purged = item.situacao === Situacao.success && item.conteudo === null;
      const taken = tx
        .updateTable('wosk_callback')
        .set({ token, ...(purged && { body: null }) })
        .where('id', '=', id)
        .where('token', 'is', null);
      if (!(await taken.executeTakeFirstOrThrow()).numUpdatedRows) return undefined;
      if (purged) return item;
      const [filial = '', doc = '', serie] = partsOfItem(item);
      const expected = { filial, doc, serie, subjects: settings.PROTHEUS_DUPLICATE_SUBJECTS };
      const verdict = judgeStoredCallback(body ?? '', expected, settings);
      const reply = cut(body ?? '', 8000);
      const posted = { attempt, startedAt: received_at, durationMs: 0, status: null, verdict };
      await appendAttempts(tx, [attemptRow(token, 'callback', posted, { request: null, reply })]);
      return counts(item, attempt, verdict)
        ? settle(stores, tx, item, verdict, { retorno: reply, ...(wake && wakeUp()) })
        : item;
    });
    if (settled) matched++;
    if (settled?.situacao === Situacao.success) await wakeDependants(ledger.db, settled);
  }
  return matched;
}
