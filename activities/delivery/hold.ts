/** Keeps a destination's hold in the ledger, where every worker obeys it and `wosk status` shows it. */
import { isDeepStrictEqual } from 'node:util';
import type { Destination } from '../../workflows/contract';
import { endBackoffs } from '../ledger/due';
import { lockStreaks, readStreaks, writeStreaks, type FailureKind, type Streaks } from '../ledger/holds';
import type { Ledger } from '../ledger/ledger';
import type { LedgerDb } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import type { Timestamp } from '../platform/time';
import { afterOutcome, policyOf, withWaitsEnded, type Outcome } from './hold-rules';

/** A hold, as people are told of it. */
export interface HoldSummary {
  /** NULL where the whole destination is held. */
  branch: string | null;
  kind: FailureKind;
  reason: string;
  since: Timestamp;
  trialAt: Timestamp;
}

/** The whole destination's hold if there is one, else those of its branches. */
export async function currentHolds(db: LedgerDb, destination: Destination): Promise<HoldSummary[]> {
  const { all, branches } = await readStreaks(db, destination);
  const streaks = all?.hold ? [[null, all] as const] : Object.entries(branches);
  return streaks.flatMap(([branch, { kind, reason, since, hold }]) =>
    hold ? { branch, kind, reason, since, trialAt: hold.trialAt } : [],
  );
}

export interface HoldOwner {
  ledger: Ledger;
  settings: Settings;
  destination: Destination;
  /** The names of the services that send there. */
  services: readonly string[];
}

const holdsWithTrials = ({ all, branches }: Streaks): number =>
  [all, ...Object.values(branches)].filter((streak) => streak?.hold?.failedTrials || streak?.hold?.trialsNotRun).length;

/** Stores what these requests say of their destination. */
export async function noteOutcomes(tx: LedgerDb, owner: HoldOwner, outcomes: readonly Outcome[]): Promise<Streaks> {
  const { ledger, settings, destination, services } = owner;
  const policy = policyOf(destination, settings);
  const before = await lockStreaks(ledger, tx, destination);
  const after = outcomes.reduce((streaks, outcome) => afterOutcome(streaks, outcome, policy, Date.now()), before);
  if (!isDeepStrictEqual(after, before)) await writeStreaks(tx, destination, after);
  if (holdsWithTrials(after) < holdsWithTrials(before)) await endBackoffs(tx, services);
  return after;
}

/** Lets the next trial go now. Says whether anything was held. */
export async function endWaits(ledger: Ledger, tx: LedgerDb, destination: Destination, kind?: FailureKind) {
  await writeStreaks(tx, destination, withWaitsEnded(await lockStreaks(ledger, tx, destination), Date.now(), kind));
  return (await currentHolds(tx, destination)).length > 0;
}
