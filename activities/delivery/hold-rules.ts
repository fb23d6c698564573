/**
 * When a destination, or one branch of it, is held. Nothing is sent to what is held but one record at a time, as a
 * trial, after a wait that doubles. A verdict ends the hold.
 */
import { mapValues, omit } from 'es-toolkit';
import type { Destination } from '../../workflows/contract';
import type { FailureKind, Hold, Streak, Streaks } from '../ledger/holds';
import type { Settings } from '../platform/settings';
import { backoff, timestamp, type Timestamp } from '../platform/time';

export interface Failure {
  kind: FailureKind;
  reason: string;
  /** It cannot be the record's or the branch's fault: there was no connection, or the probe failed. */
  general?: boolean;
  /** For a refusal that may be about the server: a hash of its words. Only a repeat of them counts. */
  words?: string;
}

/** How a request ended. With no `failure`, it brought a verdict. */
export interface Outcome {
  /** NULL where the destination has no branches, and for a probe. */
  branch: string | null;
  startedAt: Timestamp;
  trial: boolean;
  /** The record had failed before, so this failure may be its own. */
  failedBefore: boolean;
  failure?: Failure;
}

export interface HoldPolicy {
  /** Failures in a row that start a hold. */
  failuresToHold: number;
  /** The wait before the first trial. The later ones double from `firstWaitMs`. */
  waitsAtFirst: boolean;
  firstWaitMs: number;
  notRun: { firstMs: number; mostMs: number };
}

const LONGEST_WAIT_MS = 15 * 60_000;
const LONGEST_BACKOFF_MS = 60 * 60_000;

export function policyOf(destination: Destination, settings: Settings): HoldPolicy {
  const { RETRY_FIRST, RETRY_MOST, ILLI_CONCURRENCY } = settings;
  // From five seconds, ten minutes hold six trials. With those in flight, an outage leaves a person 12 cupons at most.
  const waits = { firstWaitMs: 5 * RETRY_FIRST, notRun: { firstMs: RETRY_FIRST, mostMs: RETRY_MOST } };
  // A record that ILLI fails is only sent again, so ILLI gets more chances.
  return destination === 'illi'
    ? { ...waits, failuresToHold: Math.max(4, ILLI_CONCURRENCY), waitsAtFirst: false }
    : { ...waits, failuresToHold: 2, waitsAtFirst: true };
}

/** How long a record waits after its own `failures` in a row. In a general outage the hold sets the pace. */
export function recordBackoff(failures: number, general: boolean, settings: Settings): number {
  return backoff(failures, settings.RETRY_FIRST, general ? settings.RETRY_MOST : LONGEST_BACKOFF_MS);
}

const branchStreak = ({ branches }: Streaks, branch: string | null): Streak | undefined =>
  branch !== null && Object.hasOwn(branches, branch) ? branches[branch] : undefined;

export const heldBranches = ({ branches }: Streaks): string[] =>
  Object.keys(branches).filter((branch) => branches[branch]?.hold);

/** Whether a record of this branch may be sent now: freely, as the one trial, or not at all. */
export function turnFor(streaks: Streaks, branch: string | null, now: number): 'free' | 'trial' | 'held' {
  const holds = [streaks.all?.hold, branchStreak(streaks, branch)?.hold].filter((hold) => hold !== undefined);
  if (!holds.length) return 'free';
  return holds.every(({ trialAt }) => trialAt <= timestamp(now)) ? 'trial' : 'held';
}

const withTrialAt = (streak: Streak, trialAt: Timestamp): Streak =>
  streak.hold ? { ...streak, hold: { ...streak.hold, trialAt } } : streak;

/** Keeps other trials back while one is in flight. If its sender dies, the next goes at `until`. */
export function withTrialTaken(streaks: Streaks, branch: string | null, until: Timestamp): Streaks {
  return {
    all: streaks.all && withTrialAt(streaks.all, until),
    branches: mapValues(streaks.branches, (streak, name) => (name === branch ? withTrialAt(streak, until) : streak)),
  };
}

/** Lets the next trial of each hold go now, or only of the holds of one kind. */
export function withWaitsEnded(streaks: Streaks, now: number, kind?: FailureKind): Streaks {
  const ended = (streak: Streak) => (kind && streak.kind !== kind ? streak : withTrialAt(streak, timestamp(now)));
  return { all: streaks.all && ended(streaks.all), branches: mapValues(streaks.branches, ended) };
}

export function afterOutcome(streaks: Streaks, outcome: Outcome, policy: HoldPolicy, now: number): Streaks {
  const { failure, failedBefore, trial } = outcome;
  if (!failure) return afterVerdict(streaks, outcome, now);
  if (failedBefore && !trial && !failure.general) return streaks;
  // A refusal in other words than the last one's is a verdict on its own record. It only begins a new streak.
  const last = branchStreak(streaks, outcome.branch) ?? streaks.all;
  const newWords = failure.words !== undefined && failure.words !== last?.words;
  return afterFailure(newWords ? afterVerdict(streaks, outcome, now) : streaks, outcome, failure, policy, now);
}

function afterVerdict(streaks: Streaks, { branch, startedAt }: Outcome, now: number): Streaks {
  // A request that began before the hold says nothing of how things are now.
  const stands = (streak?: Streak) => streak?.hold !== undefined && startedAt < streak.hold.since;
  const own = branchStreak(streaks, branch);
  const branches = branch === null || !own || stands(own) ? streaks.branches : omit(streaks.branches, [branch]);
  if (stands(streaks.all)) return { all: streaks.all, branches };
  // The branches that are held may have failed only because everything did.
  return streaks.all?.hold ? withWaitsEnded({ branches }, now) : { branches };
}

function afterFailure(streaks: Streaks, outcome: Outcome, failure: Failure, policy: HoldPolicy, now: number): Streaks {
  const branch = failure.general ? null : outcome.branch;
  const { kind, reason, words } = failure;
  const longer = (streak?: Streak): Streak => ({
    since: streak?.since ?? timestamp(now),
    failures: (streak?.failures ?? 0) + 1,
    hold: streak?.hold,
    kind,
    reason,
    words,
    branch,
  });
  const isLongEnough = ({ failures }: Streak) => failures >= policy.failuresToHold || kind === 'login refused';
  const held = (streak: Streak, starts: boolean, earlier?: Hold): Streak => {
    if (streak.hold) {
      return outcome.trial ? { ...streak, hold: afterTrial(streak.hold, outcome, kind, policy, now) } : streak;
    }
    return starts ? { ...streak, hold: newHold(kind, policy, now, earlier) } : streak;
  };

  const all = longer(streaks.all);
  if (branch === null) return { ...streaks, all: held(all, !!failure.general || isLongEnough(all)) };

  const before = branchStreak(streaks, branch);
  const own = longer(before);
  // The failure has spread if another branch failed last, and this one was not known to fail by itself.
  const spread = streaks.all !== undefined && streaks.all.branch !== branch && !before?.hold;
  const otherHold = branchStreak(streaks, streaks.all?.branch ?? null)?.hold;
  return {
    all: held(all, spread, otherHold),
    branches: { ...streaks.branches, [branch]: held(own, isLongEnough(own)) },
  };
}

/** A hold that grows out of a branch's goes on with that one's count of trials. */
function newHold(kind: FailureKind, policy: HoldPolicy, now: number, earlier?: Hold): Hold {
  const counts = { failedTrials: earlier?.failedTrials ?? 0, trialsNotRun: 0 };
  return { since: timestamp(now), ...counts, trialAt: timestamp(now + waitMs(counts, kind, policy)) };
}

function afterTrial(hold: Hold, { failedBefore }: Outcome, kind: FailureKind, policy: HoldPolicy, now: number): Hold {
  // A record that fails again may be the cause itself, and must not make the others wait longer.
  const counts = kind === 'login refused' || (kind === 'no verdict' && !failedBefore);
  const tried = {
    ...hold,
    failedTrials: hold.failedTrials + Number(counts),
    trialsNotRun: hold.trialsNotRun + Number(kind === 'not run'),
  };
  return { ...tried, trialAt: timestamp(now + waitMs(tried, kind, policy)) };
}

function waitMs(tried: Pick<Hold, 'failedTrials' | 'trialsNotRun'>, kind: FailureKind, policy: HoldPolicy): number {
  if (kind === 'not run') return backoff(tried.trialsNotRun + 1, policy.notRun.firstMs, policy.notRun.mostMs);
  const waits = tried.failedTrials + Number(policy.waitsAtFirst);
  const mostMs = kind === 'login refused' ? LONGEST_BACKOFF_MS : LONGEST_WAIT_MS;
  return waits && backoff(waits, policy.firstWaitMs, mostMs);
}
