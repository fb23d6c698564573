import { InvalidArgumentError, Option, type Command } from 'commander';
import { uniq } from 'es-toolkit';
import { WoskError } from '../../activities/platform/errors';
import { dismissItem, dismissUnreported, findOpenUnreported, type Unreported } from '../operations/dismiss';
import type { Context } from '../setup/context';
import { subjectOf } from './closing-words';
import { output } from './output';
import { parseBranch, parseDay, periodOf } from './period-options';
import { oneItem, withServiceOption } from './queue-words';
import { actor, withContext } from './session';

interface Options {
  reason: string;
  gap?: number;
  silent?: boolean;
  day?: string;
  until?: string;
  branch?: string;
  serie?: string;
  service?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  wosk dismiss 01SD0001 123 --reason "Booked by hand"
  wosk dismiss --gap 118 --day 2026-03-10 --branch 01SD0001 --reason "Voided at SEFAZ"
  wosk dismiss --silent --day 2026-12-25 --reason "Every shop was shut"`;

function parseNumber(typed: string): number {
  if (!/^\d{1,15}$/.test(typed)) throw new InvalidArgumentError('Give any one number of the gap, such as 118.');
  return Number(typed);
}

export function dismissCommand(program: Command): void {
  withServiceOption(program.command('dismiss'))
    .description('take an error, a discrepancy, a gap or a silent day off the list, with a reason that the audit keeps')
    .argument('[item...]', 'a token, a key, or a branch and a number (01SD0001 123)')
    .requiredOption('--reason <text>', 'why nothing more need be done')
    .option('--gap <number>', 'the gap that holds this number, with --day and --branch', parseNumber)
    .addOption(
      new Option('--silent', 'a day without sales, with --day; of every shop, or of --branch').conflicts('gap'),
    )
    .option('--day <date>', 'the day that "wosk closing" lists it under', parseDay)
    .option('--until <date>', 'with --silent: every day from --day to this one', parseDay)
    .option('--branch <filial>', 'with --gap or --silent', parseBranch)
    .option('--serie <serie>', 'with --gap, where two séries lack the same number')
    .addHelpText('after', EXAMPLES)
    .action((words: string[], options: Options) => {
      const unreported = unreportedOf(words, options);
      return withContext((context) =>
        unreported ? dismissNamed(context, unreported, options) : dismissOne(context, words, options),
      );
    });
}

function unreportedOf(words: string[], { gap, silent, day, until, branch, serie }: Options): Unreported | undefined {
  const ofClosing = [gap, silent, day, until, branch, serie].some((option) => option !== undefined);
  if (words.length && !ofClosing) return undefined;
  if (words.length || (gap === undefined && !silent)) throw new WoskError('Name one item, or give --gap or --silent.');
  if (!day) throw new WoskError('Give the --day that "wosk closing" lists it under.');
  const period = periodOf({ since: day, until: until ?? day, branch });
  if (gap === undefined) return { ...period, kind: 'silent' };
  if (!branch) throw new WoskError('Give the --branch of the gap.');
  return { ...period, kind: 'gap', number: gap, serie };
}

async function dismissOne(context: Context, words: string[], options: Options): Promise<void> {
  const { token, chave } = await oneItem(context, words, options, true);
  const dismissed = await dismissItem(context, token, { actor: actor(), reason: options.reason });
  if (dismissed === 'nothing') throw new WoskError(`${chave} has no error and no discrepancy left to dismiss.`);
  if (dismissed === 'still open') {
    throw new WoskError(`${chave} may yet be sent or settled, so it stays in sight. See: wosk queue show ${token}`);
  }
  output({ token, chave, dismissed }, options, () => [`Dismissed the ${dismissed} of ${chave}.`]);
}

async function dismissNamed(context: Context, named: Unreported, options: Options): Promise<void> {
  const findings = await findOpenUnreported(context, named);
  if (!findings.length) {
    throw new WoskError(`The closing lists no such ${named.kind === 'gap' ? 'gap' : 'silent day'} as open.`);
  }
  const series = uniq(findings.flatMap((finding) => (finding.kind === 'gap' ? finding.serie : [])));
  if (series.length > 1) throw new WoskError(`Séries ${series.join(' and ')} both lack that number. Give --serie.`);
  await dismissUnreported(context, findings, { actor: actor(), reason: options.reason });
  output({ dismissed: findings }, options, () =>
    findings.map((finding) => `Dismissed ${finding.branch} ${finding.day}: ${subjectOf(finding)}.`),
  );
}
