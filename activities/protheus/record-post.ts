/** Stores how a POST ended, or that nobody ever said. */
import { uniqBy } from 'es-toolkit';
import { Situacao, type Posted } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import {
  appendAttempts,
  attemptRow,
  dropLastUnanswered,
  hasAttempt,
  KEPT_UNANSWERED,
  type Bodies,
} from '../ledger/history';
import { findItems, withItem } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { epochOf, timestamp } from '../platform/time';
import { NO_REPLY, unknownOutcome } from './reply';
import { serviceOf, type ProtheusService } from './service';
import { stillMatters, storeVerdicts, wakeColumns, type VerdictEntry } from './verdicts';

export interface PostResult {
  token: string;
  posted: Posted;
  /** Missing where the verdict has come back through the workflow's history. */
  bodies?: Bodies;
  /** No request could reach Protheus, so the failure is not this record's. */
  general?: boolean;
}

/** The request that a claim stands for: an item's content does not change while it is claimed. */
function requestOf(service: ProtheusService, { conteudo }: Item): string | null {
  const mapped = conteudo === null ? undefined : service.map(conteudo);
  return mapped && 'body' in mapped ? JSON.stringify(mapped.body) : null;
}

/** Gives each item as it is now. It is safe to repeat, and to run after the claim has expired. */
export function recordPosts(
  { ledger, settings }: Pick<Stores, 'ledger' | 'settings'>,
  services: readonly ProtheusService[],
  results: readonly PostResult[],
): Promise<(Item | undefined)[]> {
  return ledger.transaction(async (tx) => {
    const items = await findItems(
      tx,
      results.map(({ token }) => token),
      ledger,
    );
    const attempts = [];
    const entries: VerdictEntry[] = [];
    for (const { token, posted, bodies, general } of uniqBy(results, ({ posted }) => posted.attempt)) {
      const item = items.get(token);
      if (!item) continue;
      const service = serviceOf(services, item);
      const onLastPost = item.attempt === posted.attempt;
      const inTime = onLastPost && item.situacao === Situacao.sending;
      if (!inTime && (await hasAttempt(tx, token, posted.attempt, 'post'))) continue;

      const kept = bodies ?? { request: onLastPost ? requestOf(service, item) : null, reply: null };
      attempts.push(attemptRow(token, 'post', posted, kept));
      if (!inTime && !stillMatters(item, posted.attempt, posted.verdict)) continue;
      const changes = { retorno: kept.reply, tempo: posted.durationMs, ...(!inTime && wakeColumns(item)) };
      entries.push({ service, item, verdict: posted.verdict, onLastPost, general, changes });
    }
    const stored = await storeVerdicts(tx, settings, entries);
    await dropLastUnanswered(
      tx,
      stored.filter(({ failures }) => failures > KEPT_UNANSWERED).map(({ token }) => token),
    );
    await appendAttempts(tx, attempts);
    for (const item of stored) items.set(item.token, item);
    return results.map(({ token }) => items.get(token));
  });
}

export function isOverdue({ situacao, expires_at }: Pick<Item, 'situacao' | 'expires_at'>): boolean {
  return (situacao === Situacao.sending || situacao === Situacao.awaitingCallback) && (expires_at ?? '') <= timestamp();
}

/** A claim or a wait for a callback that has run out leaves the outcome unknown. */
export function expire({ ledger, settings }: Stores, service: ProtheusService, token: string): Promise<void> {
  return withItem(ledger, token, async (tx, item) => {
    if (!isOverdue(item)) return;
    const interrupted = item.situacao === Situacao.sending;
    const verdict = unknownOutcome(
      interrupted ? `${NO_REPLY} (o envio foi interrompido)` : 'O callback do Protheus não chegou a tempo',
    );
    if (interrupted) {
      const durationMs = Date.now() - epochOf(item.data);
      const posted = { attempt: item.attempt ?? '', startedAt: item.data, durationMs, status: null, verdict };
      await appendAttempts(tx, [
        attemptRow(token, 'expiry', posted, { request: requestOf(service, item), reply: null }),
      ]);
    }
    await storeVerdicts(tx, settings, [{ service, item, verdict }]);
  });
}
