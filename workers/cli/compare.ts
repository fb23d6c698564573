import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { uniq } from 'es-toolkit';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { SERVICES } from '../../activities/services';
import { serviceNamed } from '../../activities/services/service';
import { ADVICE } from '../operations/cut-over/compare/advice';
import { compare, type Comparison, type Question } from '../operations/cut-over/compare/compare';
import { disagrees, type Answer, type Example, type Group } from '../operations/cut-over/compare/findings';
import { comparisonPage } from '../operations/cut-over/compare/page';
import { blaming } from '../setup/context';
import { counted, grouped, output, progressBar } from './output';
import { FROM, withPhpQueue, withQueueNames, withStoresToRead, type PhpQueueFlags } from './php-queue';

interface Flags extends PhpQueueFlags {
  since?: string;
  html?: string;
  json?: boolean;
}

const QUESTIONS: Record<Question, string> = {
  bodies: '1. Would wosk send the same?',
  replies: '2. Would wosk judge the same?',
  holds: '3. Would wosk hold what PHP delivered?',
};

export function compareCommand(program: Command): void {
  const command = program
    .command('compare')
    .description("rehearse a service against the PHP libraries' queue; status 2 if they disagree")
    .argument('<service>')
    .requiredOption(...FROM)
    .option('--since <date>', 'only the rows that PHP processed from this date on', parseTypedDate);
  withQueueNames(command)
    .option('--html <file>', 'also write one page in Portuguese, for the fiscal team')
    .option('--json', 'print JSON')
    .action(run);
}

async function run(name: string, flags: Flags): Promise<void> {
  const service = serviceNamed(SERVICES, name);
  const bar = progressBar('Comparing');
  const options = { since: flags.since, onProgress: (done: number, total: number) => bar.update(done, total) };
  const comparison = await withPhpQueue(flags, (queue) =>
    withStoresToRead((stores) => compare(stores, service, queue, options)),
  ).finally(() => bar.clear());
  output(comparison, flags, describe);
  if (!comparison.agrees) process.exitCode = 2;
  // The examples hold personal data.
  if (flags.html) await blaming('--html', writeFile(flags.html, comparisonPage(comparison), { mode: 0o600 }));
}

function exampleLine({ key, php, ours }: Example): string {
  return ['         ', key, php && ` PHP ${php}`, ours && ` wosk ${ours}`].filter(Boolean).join(' ');
}

function groupLines(group: Group): string[] {
  const { kind, subject, count, examples } = group;
  const title = [ADVICE[kind].en.title, subject].filter(Boolean).join(': ');
  const shown = disagrees(group) ? examples : examples.slice(0, 1);
  return [`${disagrees(group) ? '!' : ' '}${grouped(count).padStart(7)}  ${title}`, ...shown.map(exampleLine)];
}

function answerLines(question: string, { rows, agreeing, disagreeing, groups }: Answer): string[] {
  const summary = `${counted(rows, 'row')}: ${grouped(agreeing)} in agreement, ${grouped(disagreeing)} not.`;
  return ['', `${question} ${summary}`, ...groups.flatMap(groupLines)];
}

function describe({ service, since, rows, agrees, questions, suggestedContract }: Comparison): string[] {
  const groups = Object.values(questions).flatMap((answer) => answer.groups);
  const advice = uniq(groups.map(({ kind }) => ADVICE[kind].en)).map((kind) => `- ${kind.title}. ${kind.advice}`);
  const disagreeing = groups.filter(disagrees).length;
  const suggestion = suggestedContract && [
    '',
    "These lines of PROTHEUS_CONTRACT fit more of PHP's verdicts. They are a guess: ask the Protheus team whether each",
    'success means "booked" and not only "received", and what a callback looks like.',
    JSON.stringify(suggestedContract),
  ];
  return [
    `${service}: ${counted(rows, 'row')} of PHP's queue${since ? ` since ${since.slice(0, 16)}` : ''}.`,
    'wosk knows that table only from the specifications. It holds what PHP read, and not the body that PHP sent.',
    ...Object.entries(QUESTIONS).flatMap(([name, text]) => answerLines(text, questions[name as Question])),
    ...(advice.length ? ['', 'What to do', ...advice] : []),
    ...(suggestion ?? []),
    '',
    agrees ? 'All that could be compared agrees.' : `Disagreement in ${counted(disagreeing, 'group')}, marked "!".`,
  ];
}
