import { InvalidArgumentError, type Command } from 'commander';
import type { Stores } from '../../activities/capture/stores';
import { NotMigrated, openLedger } from '../../activities/ledger/ledger';
import { openLinx } from '../../activities/linx/linx';
import { messageOf } from '../../activities/platform/errors';
import { SERVICES } from '../../activities/services';
import { openPhpQueue, PHP_COLUMNS, type PhpQueue, type PhpQueueOptions } from '../operations/cut-over/php-queue';
import { loadSettings } from '../setup/configuration';
import { blaming } from '../setup/context';
import { warn } from './output';

type Columns = NonNullable<PhpQueueOptions['columns']>;

export interface PhpQueueFlags {
  from: string;
  table?: string;
  column?: Columns;
}

export const FROM = ['--from <url>', "the PHP libraries' database: mysql://user@host:3306/db or sqlite:FILE"] as const;

function parseColumn(text: string, earlier: Columns = {}): Columns {
  const [, ours, theirs] = /^(\w+)=(.+)$/.exec(text) ?? [];
  const column = PHP_COLUMNS.find((name) => name === ours?.toLowerCase());
  if (!column) throw new InvalidArgumentError(`Expected COLUMN=NAME, for one of ${PHP_COLUMNS.join(', ')}.`);
  return { ...earlier, [column]: theirs };
}

/** For a site whose queue is not named as the specifications name it. */
export function withQueueNames(command: Command): Command {
  return command
    .option('--table <name>', "the queue's table (default: wosk_queue)")
    .option('--column <column=name>', "the site's name for a column, as in conteudo=payload; repeatable", parseColumn);
}

export async function withPhpQueue<T>(flags: PhpQueueFlags, work: (queue: PhpQueue) => Promise<T>): Promise<T> {
  const queue = await blaming('--from', openPhpQueue(flags.from, { table: flags.table, columns: flags.column }));
  return work(queue).finally(() => queue.close());
}

/** For a command that only reads, and may come before there is a ledger: an empty one in memory then stands for it. */
export async function withStoresToRead<T>(work: (stores: Stores) => Promise<T>): Promise<T> {
  const settings = loadSettings(process.env, SERVICES, ['LINX_URL']);
  const empty = () => openLedger('sqlite::memory:', { migrate: true });
  const linx = await blaming('LINX_URL', openLinx(settings.LINX_URL ?? ''));
  const ledger = await (settings.LEDGER_URL ? openLedger(settings.LEDGER_URL) : empty()).catch((error) => {
    const reason = error instanceof NotMigrated ? 'holds no ledger yet' : `cannot be read (${messageOf(error)})`;
    warn(`LEDGER_URL ${reason}, so the ledger is taken as empty.`);
    return empty();
  });
  return work({ settings, linx, ledger }).finally(() => Promise.all([ledger.close(), linx.close()]));
}
