/** ILLI takes a record again without harm, so its items are claimed in batches, and a dead sender's are sent again. */
import { v7 as uuid } from 'uuid';
import { Situacao, type Posted } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { noteOutcomes, type HoldOwner } from '../delivery/hold';
import {
  recordBackoff,
  turnFor,
  withTrialTaken,
  withWaitsEnded,
  type Failure,
  type Outcome,
} from '../delivery/hold-rules';
import { dueForTrial, markSending, oldestDue } from '../ledger/due';
import { appendAttempts, attemptRow, dropLastUnanswered, KEPT_UNANSWERED, type Bodies } from '../ledger/history';
import { lockStreaks, readStreaks, writeStreaks, type Streaks } from '../ledger/holds';
import { itemsWith, pendingColumns, updateItems, verdictColumns, type Changes } from '../ledger/items';
import { isPaused } from '../ledger/state';
import type { Item } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import { timestamp } from '../platform/time';

const CLAIMED = ['token', 'conteudo', 'version', 'doubt', 'failures', 'due_at', 'situacao'] as const;

/** An item that one sender has claimed, as it was just before. */
export interface ClaimedItem extends Pick<Item, (typeof CLAIMED)[number]> {
  attempt: string;
  /** After this the request could outlast the claim, so it is not started. */
  startBy: number;
  /** It goes to an ILLI that is held. */
  trial: boolean;
}

/** Without `sent`, the claim is handed back unused. */
export interface Result {
  claim: ClaimedItem;
  sent?: Posted & Bodies & { mayLandLater: boolean; failure?: Failure };
}

const leaseMs = (settings: Settings): number => settings.ILLI_TIMEOUT + settings.CLAIM_MARGIN;

/** Claims items that are due: pending, past their backoff, or left behind by a sender that died. */
export function claimDue(
  { ledger, settings }: Pick<Stores, 'ledger' | 'settings'>,
  acao: string,
  limit: number,
): Promise<ClaimedItem[] | 'paused' | 'held'> {
  return ledger.transaction(async (tx) => {
    if (await isPaused(tx, 'illi')) return 'paused';
    const now = Date.now();
    const seen = await readStreaks(tx, 'illi');
    const streaks = seen.all?.hold ? await lockStreaks(ledger, tx, 'illi') : seen;
    const turn = turnFor(streaks, null, now);
    if (turn === 'held') return 'held';

    const trial = turn === 'trial';
    const due = trial
      ? await dueForTrial(ledger, tx, { acao }, CLAIMED)
      : await oldestDue(ledger, tx, 'due_at', { acao }, { columns: CLAIMED, limit });
    const [attempt, expiry] = [uuid(), timestamp(now + leaseMs(settings))];
    if (trial && due.length) await writeStreaks(tx, 'illi', withTrialTaken(streaks, null, expiry));
    await markSending(
      tx,
      due.map(({ token }) => token),
      { attempt, from: timestamp(now), until: expiry },
    );
    const startBy = now + settings.CLAIM_MARGIN * 0.9;
    // A delivered item is due only for the resend that ends its doubt.
    return due.map((item) => ({
      ...item,
      doubt: item.situacao === Situacao.success ? null : item.doubt,
      attempt,
      startBy,
      trial,
    }));
  });
}

type Current = Pick<Item, 'situacao' | 'attempt' | 'version'>;

/** What a result does to its item, which may have a newer version or another sender by now. */
export function changesFor({ claim, sent }: Result, item: Current, settings: Settings, now: number): Changes {
  const pending = pendingColumns(timestamp(now));
  if (item.attempt !== claim.attempt) {
    // The claim ran out and went to another sender. An old version may have landed over that sender's newer one.
    if (!sent || item.version === claim.version) return {};
    return { version: item.version + 1, ...(item.situacao === Situacao.sending ? {} : pending) };
  }
  if (!sent) {
    // It keeps its place in the line, and one that had failed still says so.
    const back = { doubt: claim.doubt, due_at: claim.due_at };
    const failed = claim.failures > 0 && item.version === claim.version;
    return failed ? { ...back, situacao: Situacao.error, cause: 'unreachable' } : { ...pending, ...back };
  }

  const doubt = claim.doubt ?? (sent.mayLandLater ? claim.version : null);
  if (item.version !== claim.version) return { ...pending, doubt };

  const verdict = verdictColumns(sent.verdict);
  const stored = { ...verdict, retorno: sent.reply, tempo: sent.durationMs, data: timestamp(now), doubt, failures: 0 };
  if (verdict.cause === 'unreachable') {
    const failures = claim.failures + 1;
    return { ...stored, failures, due_at: timestamp(now + recordBackoff(failures, !!sent.failure?.general, settings)) };
  }
  // An older version went unanswered, so ILLI may still apply it. The newest goes once more, after it has had time to.
  const again = verdict.situacao === Situacao.success && doubt !== null && doubt < claim.version;
  return { ...stored, due_at: again ? timestamp(now + leaseMs(settings)) : null };
}

/** What a result says of ILLI. One with no request says nothing. */
export function outcomeOf({ claim, sent }: Result): Outcome | undefined {
  if (!sent?.request) return undefined;
  return {
    branch: null,
    startedAt: sent.startedAt,
    trial: claim.trial,
    failedBefore: claim.failures > 0,
    failure: sent.failure,
  };
}

/** Stores a batch of results, their attempts and what they say of ILLI, in one transaction. */
export function storeResults(owner: HoldOwner, results: readonly Result[]): Promise<Streaks> {
  const { ledger, settings } = owner;
  return ledger.transaction(async (tx) => {
    let streaks = await noteOutcomes(
      tx,
      owner,
      results.flatMap((result) => outcomeOf(result) ?? []),
    );
    if (results.some((result) => result.claim.trial && !outcomeOf(result))) {
      await writeStreaks(tx, 'illi', (streaks = withWaitsEnded(streaks, Date.now())));
    }

    const tokens = results.map(({ claim }) => claim.token);
    const items = await itemsWith(tx, 'token', tokens, ['token', 'situacao', 'attempt', 'version'], ledger);
    const current = new Map(items.map((item) => [item.token, item]));
    const now = Date.now();
    const updates = results.flatMap((result) => {
      const item = current.get(result.claim.token);
      const changes = item ? changesFor(result, item, settings, now) : {};
      return Object.keys(changes).length ? [[result.claim.token, changes] as const] : [];
    });
    await updateItems(tx, updates);

    const repeats = updates.filter(([, { failures = 0 }]) => failures > KEPT_UNANSWERED);
    await dropLastUnanswered(
      tx,
      repeats.map(([token]) => token),
    );
    const attempts = results.flatMap(({ claim, sent }) =>
      sent?.request ? attemptRow(claim.token, 'post', sent, sent) : [],
    );
    await appendAttempts(tx, attempts);
    return streaks;
  });
}
