import { audit } from '../../activities/ledger/history';
import { isBlocked } from '../../activities/ledger/item-state';
import { getItem } from '../../activities/ledger/items';
import { release, releaseOutcome, type Release } from '../../activities/protheus/release';
import { matchingPages, type Filter, type LedgerContext, type Listed } from './filter';

export interface Releases {
  /** How many were released or, in a plan, would be. */
  count: number;
  /** Those without a single item, which are never sent. */
  empty: number;
  sample: Listed[];
}

const SAMPLE = 10;
const PAGE = 200;

async function tally(context: LedgerContext, filter: Filter, decide: (item: Listed) => Promise<Release>) {
  const releases: Releases = { count: 0, empty: 0, sample: [] };
  for await (const page of matchingPages(context, filter, PAGE)) {
    for (const item of page.filter(isBlocked)) {
      const outcome = await decide(item);
      if (outcome === 'no items') releases.empty++;
      if (outcome !== 'released') continue;
      if (++releases.count <= SAMPLE) releases.sample.push(item);
    }
  }
  return releases;
}

/** What releasing all that a filter names would do. It changes nothing. */
export function planRelease(context: LedgerContext, filter: Filter): Promise<Releases> {
  const { ledger, services } = context;
  return tally(context, filter, async ({ token }) => releaseOutcome(services, await getItem(ledger.db, token)));
}

export async function releaseAll(context: LedgerContext, filter: Filter, actor: string): Promise<Releases> {
  const detail = JSON.stringify(filter);
  await audit(context.ledger.db, { actor, action: 'release', acao: filter.service ?? null, detail });
  return tally(context, filter, ({ token }) => release(context, token, actor));
}
