import { getItem } from '../../activities/ledger/items';
import { WoskError } from '../../activities/platform/errors';
import { timestamp } from '../../activities/platform/time';
import { release, releaseOutcome } from '../../activities/protheus/release';
import { Situacao } from '../../workflows/contract';
import type { LedgerContext } from '../operations/filter';
import { planRelease, releaseAll, type Releases } from '../operations/release';
import { counted, grouped, output } from './output';
import { filterOf, hasCriteria, itemTable, oneItem, stateName, type FilterOptions } from './queue-words';
import { actor } from './session';

export interface ReleaseOptions extends FilterOptions {
  all?: boolean;
  dryRun?: boolean;
  expect?: number;
  json?: boolean;
}

export function releaseCommand(context: LedgerContext, words: string[], options: ReleaseOptions): Promise<void> {
  const filtered = hasCriteria(options) || options.all;
  if (words.length && filtered) throw new WoskError('Give either one item or a filter.');
  if (words.length) return releaseOne(context, words, options);
  if (!filtered) {
    throw new WoskError('Name an item, give a filter, or use --all for every suspended or incomplete one.');
  }
  return releaseMany(context, options);
}

async function releaseOne(context: LedgerContext, words: string[], options: ReleaseOptions): Promise<void> {
  const item = await oneItem(context, words, options);
  const { token, chave } = item;
  const { dryRun, expect = 1 } = options;
  if (expect !== 1) throw new WoskError(`That names 1 item, not ${expect}. Nothing was changed.`);
  const outcome = dryRun
    ? releaseOutcome(context.services, await getItem(context.ledger.db, token))
    : await release(context, token, actor());
  if (outcome === 'no items') throw new WoskError(`${chave} has no item, and nothing is ever sent without one.`);
  if (outcome === 'not blocked') {
    throw new WoskError(`Only a suspended or incomplete record can be released. ${chave} is: ${stateName(item)}.`);
  }
  output({ token, chave, outcome: dryRun ? 'would be released' : outcome }, options, () => [
    dryRun ? `Would release ${chave}. Nothing was changed.` : `Released ${chave}. It is sent as it is.`,
  ]);
}

const leftEmpty = ({ empty }: Releases): string[] =>
  empty ? [`${counted(empty, 'record')} without a single item cannot be released.`] : [];

async function releaseMany(context: LedgerContext, options: ReleaseOptions): Promise<void> {
  const asked = filterOf(context, options, [Situacao.suspended, Situacao.error]);
  // What begins to wait after the count was made is no part of what was counted.
  const now = timestamp();
  const filter = { ...asked, until: asked.until && asked.until < now ? asked.until : now };
  const plan = await planRelease(context, filter);
  const { count, sample } = plan;
  if (options.dryRun) {
    return output(plan, options, () => [
      ...(count ? itemTable(sample) : []),
      ...(count > sample.length ? [`And ${grouped(count - sample.length)} more.`] : []),
      `Would release ${counted(count, 'item')}, to be sent without what is missing. Nothing was changed.`,
      ...leftEmpty(plan),
    ]);
  }
  if (options.expect !== undefined && options.expect !== count) {
    throw new WoskError(`The filter names ${counted(count, 'item')}, not ${options.expect}. Nothing was changed.`);
  }
  const result = await releaseAll(context, filter, actor());
  output(result, options, () => [`Released ${counted(result.count, 'item')}.`, ...leftEmpty(result)]);
}
