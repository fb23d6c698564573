import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { captureByKey } from '../../activities/capture/by-key';
import type { Context } from '../setup/context';
import { WoskError } from '../../activities/platform/errors';
import { audit } from '../../activities/ledger/history';
import { isPaused } from '../../activities/ledger/state';
import { nearKeys, type NearKey } from '../operations/near-keys';
import { rewind } from '../operations/rewind';
import { progressOf, type Captured, type Progress } from '../operations/progress';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { serviceNamed } from '../../activities/services/service';
import type { Service } from '../../activities/capture/service';
import { duration } from '../../activities/platform/settings';
import { timestamp } from '../../activities/platform/time';
import { printDryRun } from './dry-run';
import { counted, grouped, output, progressBar, warn } from './output';
import { actor, withContext } from './session';

interface Options {
  file?: string;
  since?: string;
  force?: boolean;
  dryRun?: boolean;
  wait?: boolean;
  timeout: string;
  json?: boolean;
}

/** What a capture did: for `--json`, for people, and for `--wait`. */
interface Capture {
  data: object;
  lines: string[];
  captured: Captured;
}

const NEAR_CAUSES: Record<NearKey['cause'], string> = {
  'leading zeros': 'the leading zeros differ. A spreadsheet drops them unless the column is formatted as text',
  punctuation: 'write it without punctuation',
};

export function captureCommand(program: Command): void {
  program
    .command('capture')
    .description('run a capture cycle now, or read some keys from LINX again and send them')
    .argument('<service>')
    .argument('[keys...]', 'a key is its parts joined by hyphens, as in 01SD0001-000123-001')
    .option('--file <path>', 'read the keys from a text or CSV file, or from standard input with -')
    .addOption(new Option('--since <date>', 'read again what LINX stamped since then').conflicts(['file', 'force']))
    .option('--force', 'with keys: also resend a cupom that Protheus has or may have')
    .addOption(new Option('--dry-run', 'show what would be sent, and send and mark nothing').conflicts('wait'))
    .option('--wait', 'wait until the items are delivered, fail, or wait for something else')
    .option('--timeout <duration>', 'how long to wait for the cycle and the items', '5m')
    .option('--json', 'print JSON')
    .action((name: string, keys: string[], options: Options) =>
      withContext((context) => capture(context, serviceNamed(context.services, name), keys, options)),
    );
}

async function capture(context: Context, service: Service, keys: string[], options: Options): Promise<void> {
  const { data: timeout } = duration.safeParse(options.timeout);
  if (!timeout) throw new WoskError('--timeout: expected a duration such as 30s or 10m.');
  const byKey = keys.length > 0 || options.file !== undefined;
  if (byKey && options.since !== undefined) throw new WoskError('Give either keys or --since.');
  if (!byKey && options.force) throw new WoskError('--force needs the keys of the cupons to resend.');
  if (options.dryRun) {
    return printDryRun(context, service, {
      ...options,
      keys: byKey ? await keysOf(service, keys, options) : undefined,
    });
  }

  const { data, lines, captured } = byKey
    ? await captureKeys(context, service, keys, options)
    : await captureCycle(context, service, options, Date.now() + timeout);
  if (!options.json) output(lines, {}, () => lines);
  const settled = options.wait ? await waitFor(context, service, captured, Date.now() + timeout) : undefined;
  if (options.json) output({ ...data, settled }, options, () => []);
  else if (settled) output(settled, {}, describeProgress);
}

async function keysOf(service: Service, typed: string[], options: Options): Promise<string[]> {
  const { readKeyFile } = await import('./key-file.js');
  const file = options.file === undefined ? undefined : await readKeyFile(options.file, service);
  for (const line of file?.skipped ?? []) warn(`Skipped, as it seems to hold no key: ${line}`);
  return [...typed, ...(file?.keys ?? [])];
}

async function captureKeys(context: Context, service: Service, typed: string[], options: Options): Promise<Capture> {
  const keys = await keysOf(service, typed, options);
  const { items, missing } = await captureByKey(context, service, keys, { actor: actor(), force: options.force });
  const tokens = [...new Set(items.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token))];
  if (missing.length) process.exitCode = 1;

  const kept = items.filter(({ outcome }) => outcome === 'protected');
  const near = await nearKeys(context, service, missing);
  const why = (key: string) => near.filter((entry) => entry.key === key);
  const lines = [
    `${grouped(tokens.length)} enqueued, ${grouped(kept.length)} protected, ${grouped(missing.length)} not found.`,
    ...kept.map(({ chave }) => `Protected: ${chave}. Protheus has it or may have it; only --force sends it again.`),
    ...missing.map((key) =>
      [
        `Not found in LINX: ${key}`,
        ...why(key).map(({ found, cause }) => `LINX has ${found}: ${NEAR_CAUSES[cause]}.`),
      ].join('. '),
    ),
  ];
  return { data: { items, missing, near }, lines, captured: { tokens } };
}

async function captureCycle(context: Context, service: Service, options: Options, deadline: number): Promise<Capture> {
  const { name } = service;
  const from = timestamp();
  if (options.since !== undefined) await rewind(context, service, parseTypedDate(options.since), actor());
  else await audit(context.ledger.db, { actor: actor(), action: 'capture', acao: name });
  const [{ withTemporal }, { cycleNow }] = await Promise.all([import('../setup/temporal.js'), import('./cycle.js')]);
  const counts = { read: 0, enqueued: 0, unchanged: 0, more: false };
  await withTemporal(async (client) => {
    do {
      const cycle = await cycleNow(context, client, name, deadline);
      for (const count of ['read', 'enqueued', 'unchanged'] as const) counts[count] += cycle[count];
      counts.more = cycle.more;
    } while (options.wait && counts.more);
  });
  const lines = [
    `${name}: ${grouped(counts.read)} read, ${grouped(counts.enqueued)} enqueued, ${grouped(counts.unchanged)} unchanged.`,
    ...(counts.more ? ['There may be more. The scheduled cycles go on from here.'] : []),
  ];
  return { data: counts, lines, captured: { acao: name, from, to: timestamp() } };
}

async function waitFor({ ledger }: Context, { destination }: Service, captured: Captured, deadline: number) {
  const bar = progressBar('Waiting');
  for (let pause = 100; ; pause = Math.min(1000, pause * 1.5)) {
    const counts = await progressOf(ledger.db, captured);
    const done = counts.delivered + counts.failed + counts.waiting;
    const paused = await isPaused(ledger.db, destination);
    if (counts.moving && !paused && Date.now() < deadline) {
      bar.update(done, done + counts.moving);
      await sleep(pause);
      continue;
    }
    bar.clear();
    if (!counts.moving) return counts;
    const why = paused
      ? `Sending is paused: "wosk resume ${destination}" lets them go.`
      : `Gave up waiting. Check that "wosk worker" is running and that ${destination} answers.`;
    warn(`${counted(counts.moving, 'item')} not sent yet, and safe in the ledger. ${why}`);
    process.exitCode = 1;
    return counts;
  }
}

function describeProgress({ delivered, failed, waiting }: Progress): string[] {
  const counts = `${grouped(delivered)} delivered, ${grouped(failed)} in error, ${grouped(waiting)} waiting for something else.`;
  return [failed || waiting ? `${counts} See "wosk queue list".` : counts];
}
