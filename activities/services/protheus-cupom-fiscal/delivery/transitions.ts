/** Every change of a cupom's situação after capture. Each is one transaction on the locked row. */
import { v7 as uuid } from 'uuid';
import { Situacao, type Posted, type Verdict } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { appendAttempts, attemptRow, audit, type Bodies } from '../../../ledger/history';
import { NO_BLOCKER, updateItem, verdictColumns, withItem, type Changes } from '../../../ledger/items';
import { isPaused } from '../../../ledger/state';
import type { Item, LedgerDb } from '../../../ledger/tables';
import { NO_REPLY, unknownOutcome } from '../../../protheus/reply';
import { epochOf, timestamp } from '../../../platform/time';
import { mayBeInProtheus } from '../capture/placement';
import { cupomOf } from '../cupom';
import { toPayload } from '../rules/payload';
import { FOLLOW_UPS } from '../site-statements';
import { holds, type Hold } from './assess';

/** Makes the row due, so that its workflow is told. For a change that the workflow did not make itself. */
export const wakeUp = (): Changes => ({ due_at: timestamp() });

/** Stores a verdict. Every path to situação 2 comes through here, and so registers the follow-ups. */
export async function settle(
  { settings }: Stores,
  tx: LedgerDb,
  item: Item,
  verdict: Verdict,
  more: Changes = {},
): Promise<Item> {
  const now = timestamp();
  const columns = verdictColumns(verdict);
  const again = columns.cause === 'unreachable';
  const settled = await updateItem(tx, item, {
    ...columns,
    ...(item.blocker_type && NO_BLOCKER),
    data: now,
    failures: again ? item.failures + 1 : 0,
    released: again ? item.released : 0,
    expires_at: 'zbId' in verdict ? timestamp(Date.now() + settings.CALLBACK_TIMEOUT) : null,
    ...more,
  });
  if (verdict.situacao !== Situacao.success) return settled;

  const followUps = Object.entries(FOLLOW_UPS).map(([name, setting]) => ({
    token: item.token,
    name,
    due_at: settings[setting] ? now : null,
    failures: 0,
  }));
  await tx.replaceInto('wosk_follow_up').values(followUps).execute();
  return settled;
}

/** Makes due the cupons that wait for this one. Says whether there were any. */
export async function wakeDependants(db: LedgerDb, { document }: Pick<Item, 'document'>): Promise<boolean> {
  const waiting = await db
    .selectFrom('wosk_queue')
    .select(['token', 'situacao'])
    .where('blocker_document', '=', document)
    .execute();
  const tokens = waiting.filter(({ situacao }) => situacao === Situacao.suspended).map(({ token }) => token);
  await wake(db, tokens);
  return tokens.length > 0;
}

export async function wake(db: LedgerDb, tokens: readonly string[]): Promise<void> {
  if (tokens.length) await db.updateTable('wosk_queue').set(wakeUp()).where('token', 'in', tokens).execute();
}

/** Runs `change` only if the row is still the version that was assessed, and nobody has posted it. */
function ifUnchanged<T>(
  { ledger }: Stores,
  seen: Item,
  change: (tx: LedgerDb, item: Item) => Promise<T>,
): Promise<T | undefined> {
  return withItem(ledger, seen.token, async (tx, item) => {
    const same = (['version', 'attempt', 'released', 'situacao', 'cause'] as const).every(
      (column) => item[column] === seen[column],
    );
    return same && !mayBeInProtheus(item) ? change(tx, item) : undefined;
  });
}

export function hold(stores: Stores, seen: Item, state: Hold): Promise<Item | undefined> {
  return ifUnchanged(stores, seen, async (tx, item) =>
    holds(item, state) ? item : updateItem(tx, item, { ...state, data: timestamp() }),
  );
}

export function settleUnposted(stores: Stores, seen: Item, verdict: Verdict): Promise<Item | undefined> {
  return ifUnchanged(stores, seen, (tx, item) => settle(stores, tx, item, verdict));
}

export interface Claim {
  attempt: string;
  /** After this the POST could outlast the claim, so it is not started. */
  startBy: number;
}

/** The compare-and-set that lets one sender post a cupom, once. */
export function claim(stores: Stores, seen: Item): Promise<Claim | 'paused' | undefined> {
  const { PROTHEUS_TIMEOUT, CLAIM_MARGIN } = stores.settings;
  return ifUnchanged(stores, seen, async (tx, item) => {
    if (await isPaused(tx, 'protheus')) return 'paused';
    const [attempt, now] = [uuid(), Date.now()];
    const lease = { attempt, expires_at: timestamp(now + PROTHEUS_TIMEOUT + CLAIM_MARGIN), data: timestamp(now) };
    await updateItem(tx, item, {
      situacao: Situacao.sending,
      cause: null,
      mensagem: null,
      ...(item.blocker_type && NO_BLOCKER),
      ...lease,
    });
    return { attempt, startBy: now + CLAIM_MARGIN / 2 };
  });
}

/** The request that a claim stands for: a cupom's content does not change while it is claimed. */
function requestOf(item: Item): string | null {
  const payload = item.conteudo === null ? undefined : toPayload(cupomOf(item));
  return payload && 'body' in payload ? JSON.stringify(payload.body) : null;
}

/** Stores how a POST ended. Safe to repeat, and to run after the claim has expired. */
export function record(stores: Stores, token: string, posted: Posted, bodies?: Bodies): Promise<Item> {
  return withItem(stores.ledger, token, async (tx, item) => {
    const ours = item.attempt === posted.attempt;
    const inTime = ours && item.situacao === Situacao.sending;
    if (!inTime) {
      const stored = tx
        .selectFrom('wosk_attempt')
        .select('id')
        .where('token', '=', token)
        .where('attempt', '=', posted.attempt);
      if (await stored.where('kind', '=', 'post').executeTakeFirst()) return item;
    }
    const kept = bodies ?? { request: ours ? requestOf(item) : null, reply: null };
    await appendAttempts(tx, [attemptRow(token, 'post', posted, kept)]);
    const last = { retorno: kept.reply, tempo: posted.durationMs };
    if (inTime) return settle(stores, tx, item, posted.verdict, last);
    return counts(item, posted.attempt, posted.verdict)
      ? settle(stores, tx, item, posted.verdict, { ...last, ...wakeUp() })
      : item;
  });
}

/** Whether a late verdict changes the item. A success always does; anything else, only for the attempt in doubt. */
export function counts(item: Item, attempt: string, verdict: Verdict): boolean {
  if (item.situacao === Situacao.success) return false;
  return verdict.situacao === Situacao.success || (item.attempt === attempt && mayBeInProtheus(item));
}

export function isOverdue({ situacao, expires_at }: Item): boolean {
  return (situacao === Situacao.sending || situacao === Situacao.awaitingCallback) && (expires_at ?? '') <= timestamp();
}

/** A claim or a wait for a callback that ran out leaves the outcome unknown. */
export function expire(stores: Stores, token: string): Promise<Item> {
  return withItem(stores.ledger, token, async (tx, item) => {
    if (!isOverdue(item)) return item;
    if (item.situacao === Situacao.awaitingCallback) {
      return settle(stores, tx, item, unknownOutcome('O callback do Protheus não chegou a tempo'));
    }
    const verdict = unknownOutcome(`${NO_REPLY} (o envio foi interrompido)`);
    const posted = {
      attempt: item.attempt ?? '',
      startedAt: item.data,
      durationMs: Date.now() - epochOf(item.data),
      status: null,
      verdict,
    };
    await appendAttempts(tx, [attemptRow(token, 'expiry', posted, { request: requestOf(item), reply: null })]);
    return settle(stores, tx, item, verdict);
  });
}

/** Protheus shows that it has this cupom, whoever sent it. */
export function settlePresent(stores: Stores, seen: Pick<Item, 'token' | 'partes'>, more?: Changes): Promise<Item> {
  return withItem(stores.ledger, seen.token, async (tx, item) => {
    if (item.situacao === Situacao.success || item.partes !== seen.partes) return item;
    return settle(stores, tx, item, { situacao: Situacao.success, message: 'Cupom encontrado no Protheus' }, more);
  });
}

export type Release = 'released' | 'not held' | 'no items';

/** An operator's word to send a suspended or incomplete cupom as it is. */
export function release({ ledger }: Stores, token: string, actor: string, more?: Changes): Promise<Release> {
  return withItem(ledger, token, async (tx, item) => {
    if (item.situacao !== Situacao.suspended && item.blocker_type !== 'linhas') return 'not held';
    if (!cupomOf(item).itens.length) return 'no items';
    await updateItem(tx, item, { released: 1, ...more });
    await audit(tx, { actor, action: 'release', acao: item.acao, detail: item.mensagem }, [token]);
    return 'released';
  });
}
