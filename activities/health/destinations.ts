import type { Destination } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Stores } from '../capture/stores';
import { currentHolds, type HoldSummary } from '../delivery/hold';
import { readBehind } from '../ledger/claim-count';
import { anyOnItsWay } from '../ledger/counts';
import { isPaused } from '../ledger/state';
import type { LedgerDb } from '../ledger/tables';
import { callbacksNotUnderstood } from '../protheus/not-understood';
import type { Trouble } from './trouble';

export async function destinationTroubles(
  stores: Pick<Stores, 'ledger' | 'settings'>,
  destination: Destination,
  services: readonly Service[],
) {
  const { db } = stores.ledger;
  const names = services.filter((service) => service.destination === destination).map(({ name }) => name);
  const troubles = await holdTroubles(db, destination, names);
  if (await isPaused(db, destination)) troubles.push({ kind: 'paused', destination });
  if (destination !== 'protheus') return troubles;

  const [behind, { count }] = await Promise.all([readBehind(db), callbacksNotUnderstood(stores, names)]);
  if (behind) troubles.push({ kind: 'ledger behind', destination, since: behind.foundAt });
  if (count) troubles.push({ kind: 'callbacks not understood', destination, count });
  return troubles;
}

/** However many branches are held, they are one trouble, described by the one that has been held the longest. */
async function holdTroubles(db: LedgerDb, destination: Destination, services: readonly string[]): Promise<Trouble[]> {
  const holds: HoldSummary[] = [];
  for (const hold of await currentHolds(db, destination)) {
    // Only a record's trial can end a hold, so one with no record behind it may be long out of date.
    if (await anyOnItsWay(db, services, hold.branch)) holds.push(hold);
  }
  holds.sort((a, b) => a.since.localeCompare(b.since));
  const [first] = holds;
  if (!first) return [];
  const { since, trialAt, kind, reason } = first;
  const held = { destination, since, trialAt, loginRefused: kind === 'login refused', detail: reason };
  const branches = holds.flatMap(({ branch }) => branch ?? []);
  return [branches.length ? { kind: 'branch held', branches, ...held } : { kind: 'held', ...held }];
}
