import { InvalidArgumentError, type Command } from 'commander';
import { WoskError } from '../../activities/platform/errors';
import { codesWithDocument } from '../../activities/services/loja-cliente/codes';
import { listItems, UNDELIVERED } from '../operations/filter';
import { itemStory } from '../operations/item-story';
import { searchWidely } from '../operations/search';
import { output, warn } from './output';
import { releaseCommand, type ReleaseOptions } from './queue-release';
import { retryCommand, type RetryOptions } from './queue-retry';
import { describeStory } from './queue-show';
import * as words from './queue-words';
import { withContext, withLedger } from './session';

type Options = words.FilterOptions & { json?: boolean };

const ITEM = 'a token, a key, a branch and a number (01SD0001 123), or part of a key, name or document';
const MOST_LISTED = 100_000;

const wholeNumber = (least: number, most: number) => (typed: string) => {
  const number = /^\d+$/.test(typed) ? Number(typed) : NaN;
  if (!(number >= least && number <= most)) throw new InvalidArgumentError(`Give digits, from ${least} to ${most}.`);
  return number;
};

export function queueCommand(program: Command): void {
  const queue = program.command('queue').description('find, understand and mend items');

  words
    .withFilterOptions(queue.command('list'), 'all but delivered')
    .description('list the newest items that match a filter or a search')
    .argument('[text...]', `${ITEM}; or words of a message`)
    .option('--discrepancies', 'posted items that differ from LINX or Protheus')
    .option('--dismissed', 'the errors that were dismissed')
    .option('--limit <count>', 'how many to list', wholeNumber(1, MOST_LISTED), 50)
    .action(list);

  words
    .withServiceOption(queue.command('show'))
    .description('where an item stands: its attempts, blockers, content and run')
    .argument('<item...>', ITEM)
    .option('--full', 'print the whole content, and each request and reply')
    .action(show);

  words
    .withFilterOptions(queue.command('retry'), 'error')
    .description('read one item, or all that match a filter, from LINX again and send them')
    .argument('[item...]', ITEM)
    .option('--all', 'every item in error')
    .option('--dry-run', 'say what would be sent, and change nothing')
    .option('--force', 'also resend a cupom that Protheus has or may have; with a filter, needs --cause and --expect')
    .option('--expect <count>', 'go ahead only if exactly this many would be sent', wholeNumber(0, 1e9))
    .action((item: string[], options: RetryOptions) => withContext((context) => retryCommand(context, item, options)));

  words
    .withFilterOptions(queue.command('release'), 'suspended and error')
    .description('send a suspended or incomplete record as it is, or all that match a filter')
    .argument('[item...]', ITEM)
    .option('--all', 'every suspended or incomplete record')
    .option('--dry-run', 'say what would be sent, and change nothing')
    .option('--expect <count>', 'go ahead only if exactly this many would be sent', wholeNumber(0, 1e9))
    .action((item: string[], options: ReleaseOptions) =>
      withLedger((context) => releaseCommand(context, item, options)),
    );
}

function list(text: string[], options: Options & { limit: number }): Promise<void> {
  return withLedger(async (context) => {
    const { limit } = options;
    if (text.length && words.hasCriteria(options)) throw new WoskError('Give either a text to find or a filter.');
    const filter = words.filterOf(context, options, UNDELIVERED);
    const { items, more } = text.length
      ? await searchWidely(context, text.join(' '), { service: filter.service, limit, codesWith })
      : await listItems(context, filter, limit);
    output({ items, more }, options, () => [
      ...(items.length ? words.itemTable(items) : ['No item matches.']),
      ...(more ? [`There are more than these ${limit}: raise --limit, or narrow the filter.`] : []),
    ]);
  });
}

/** A search goes on without LINX, and says what it may then miss. */
function codesWith(document: string): Promise<string[]> {
  return withContext(({ linx }) => codesWithDocument(linx, document)).catch(() => {
    warn('LINX did not say who has this document, so sales of a customer that the ledger lacks are not listed.');
    return [];
  });
}

function show(item: string[], options: Options & { full?: boolean }): Promise<void> {
  return withLedger(async (context) => {
    const [{ token }, { temporalConfig }] = await Promise.all([
      words.oneItem(context, item, options),
      import('../setup/temporal.js'),
    ]);
    const story = await itemStory(context, token, temporalConfig().namespace);
    output(story, options, () => describeStory(story, options.full ?? false));
  });
}
