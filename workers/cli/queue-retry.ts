import type { Context } from '../setup/context';
import { WoskError } from '../../activities/platform/errors';
import { planRetry, retry, type RetryOutcome, type RetryPlan, type Target } from '../operations/retry';
import { timestamp } from '../../activities/platform/time';
import { Situacao } from '../../workflows/contract';
import { counted, grouped, output, progressBar } from './output';
import { filterOf, hasCriteria, itemTable, oneItem, type FilterOptions } from './queue-words';
import { actor } from './session';

export interface RetryOptions extends FilterOptions {
  all?: boolean;
  dryRun?: boolean;
  force?: boolean;
  expect?: number;
  json?: boolean;
}

const MOST_NAMED = 20;
const EXCEPTIONS: Record<RetryOutcome, string> = {
  enqueued: 'enqueued',
  protected: 'protected: Protheus has it or may have it. Check there before you use --force',
  rekeyed: 'LINX now has this number under another customer, and that key was read instead',
  gone: 'no longer in LINX, and left as it was',
};

export async function retryCommand(context: Context, words: string[], options: RetryOptions): Promise<void> {
  const { force, expect, dryRun } = options;
  const target = await targetOf(context, words, options);
  const plan = await planRetry(context, target, force);
  const mustCount = force && 'filter' in target;
  if (dryRun) {
    const confirm = mustCount && plan.count ? [`To go ahead, replace --dry-run with --expect ${plan.count}.`] : [];
    return output(plan, options, () => [...describePlan(plan), ...confirm]);
  }
  if (mustCount && expect === undefined) {
    throw new WoskError(
      '--force can post a cupom that Protheus already has. See what the filter names with --dry-run, ' +
        'check those in Protheus, and give their count with --expect. Nothing was changed.',
    );
  }
  if (expect !== undefined && expect !== plan.count) {
    throw new WoskError(`The filter names ${counted(plan.count, 'item')}, not ${expect}. Nothing was changed.`);
  }

  const bar = progressBar('Retrying');
  const onProgress = (done: number) => bar.update(done, plan.count + plan.protected);
  const result = await retry(context, target, { actor: actor(), force, onProgress }).finally(() => bar.clear());
  const left = result.protected + result.rekeyed + result.gone;
  if ('item' in target && (result.protected || result.gone)) process.exitCode = 1;
  output(result, options, () => [
    ...(result.enqueued + left ? [] : ['No item matches the filter.']),
    `${grouped(result.enqueued)} enqueued, ${grouped(result.protected)} protected, ${grouped(result.gone)} gone from LINX.`,
    ...result.exceptions.slice(0, MOST_NAMED).map(({ chave, outcome }) => `${chave}: ${EXCEPTIONS[outcome]}.`),
    ...(left > MOST_NAMED ? [`And ${grouped(left - MOST_NAMED)} more, which "wosk queue list" still shows.`] : []),
  ]);
}

async function targetOf(context: Context, words: string[], options: RetryOptions): Promise<Target> {
  const filtered = hasCriteria(options) || options.all;
  if (words.length && filtered) throw new WoskError('Give either one item or a filter.');
  if (words.length) return { item: await oneItem(context, words, options, options.force) };
  if (!filtered && !options.service) throw new WoskError('Name an item, give a filter, or use --all for every error.');

  const filter = filterOf(context, options, [Situacao.error]);
  if (options.force && !(filter.cause && filter.situacoes.join() === String(Situacao.error))) {
    throw new WoskError('With a filter, --force takes only errors of one --cause. Name any other cupom by its key.');
  }
  // What fails after the count was made is no part of what was counted.
  const now = timestamp();
  return { filter: { ...filter, until: filter.until && filter.until < now ? filter.until : now } };
}

function describePlan({ count, protected: kept, sample }: RetryPlan): string[] {
  return [
    ...(sample.length ? itemTable(sample) : []),
    ...(count > sample.length ? [`And ${grouped(count - sample.length)} more.`] : []),
    `Would read ${counted(count, 'item')} from LINX again and send ${count === 1 ? 'it' : 'them'}. Nothing was changed.`,
    ...(kept ? [`Would leave ${counted(kept, 'protected cupom', 'protected cupons')}, which Protheus may have.`] : []),
  ];
}
