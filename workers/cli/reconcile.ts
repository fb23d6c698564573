import type { Command } from 'commander';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { reconcile } from '../../activities/jobs/reconcile/reconcile';
import { differs, type Reconciliation, type SinceReason } from '../../activities/jobs/reconcile/result';
import { plus } from '../../activities/jobs/reconcile/totals';
import { serviceNamed } from '../../activities/services/service';
import { CUPOM_SERVICE } from '../../workflows/contract';
import { counted, grouped, output, table } from './output';
import { actor, promptWorkers, stopSignal, withContext } from './session';

/** Apart from 1, so that a script can tell a finding from a failure. */
const PROTHEUS_LACKS = 2;

const REASONS: Record<SinceReason, string> = {
  asked: 'as asked',
  window: 'RECONCILE_WINDOW',
  'start date': 'the start date, which "wosk start-date" moves',
  'ledger created': 'the day the ledger was created, as no start date is stored; --since goes further back',
  everything: 'no start date is stored',
};
const SIDES = ['linx', 'ledger', 'protheus', 'lacking'] as const;

export function reconcileCommand(program: Command): void {
  program
    .command('reconcile')
    .description('compare LINX, the ledger and Protheus, and capture what was missed')
    .argument('[service]', 'all of them by default')
    .option('--since <date>', 'look back to this date, though never before the start date', parseTypedDate)
    .option('--dry-run', 'report, and change nothing')
    .option('--json', 'print JSON')
    .addHelpText('after', `\nEnds with status ${PROTHEUS_LACKS} if Protheus lacks a cupom that counts as delivered.`)
    .action((name: string | undefined, options: { since?: string; dryRun?: boolean; json?: boolean }) =>
      withContext(async (context) => {
        const { since, dryRun } = options;
        const signal = stopSignal();
        const results: Reconciliation[] = [];
        for (const service of name === undefined ? context.services : [serviceNamed(context.services, name)]) {
          results.push(await reconcile(context, service, { actor: actor(), since, dryRun, signal }));
        }
        output(results, options, (all) => all.flatMap(describe));
        if (results.some(({ counts }) => counts.lacking)) process.exitCode = PROTHEUS_LACKS;
        const due = results.filter(({ counts }) => !dryRun && counts.missed + counts.changed + counts.settled);
        if (due.length) await promptWorkers(due.map(({ service }) => service));
      }),
    );
}

function describe(result: Reconciliation): string[] {
  const { service, since, sinceReason, dryRun, counts } = result;
  const [enqueued, settled] = dryRun ? ['would be enqueued', 'would be settled'] : ['enqueued', 'settled'];
  const cupons = [
    `  ${counted(counts.settled, 'unknown outcome')} found in Protheus, ${settled}`,
    ...describeDays(result),
    ...describeLacking(result),
  ];
  return [
    `${service}, since ${since?.slice(0, 19) ?? 'the beginning'} (${REASONS[sinceReason]})`,
    `  ${grouped(counts.missed)} missed by capture, ${enqueued}`,
    `  ${counted(counts.reread, 'error')} read again: ${grouped(counts.changed)} changed in LINX, ${enqueued}`,
    ...(service === CUPOM_SERVICE ? cupons : []),
    '',
  ];
}

function describeDays({ days }: Reconciliation): string[] {
  if (!days.length) return [];
  const sums = SIDES.map((side) => days.map((day) => day[side]).reduce(plus));
  const width = Math.max(...sums.map(({ total }) => total.length));
  const cells = (tallies: typeof sums) => tallies.flatMap(({ count, total }) => [count, total.padStart(width)]);
  const headings = ['LINX', 'Delivered', 'Protheus', 'Lacking'].flatMap((side) => [side, 'R$'.padStart(width)]);
  const rows = days.map((day) => [
    day.day || 'unknown',
    day.branch,
    ...cells(SIDES.map((side) => day[side])),
    differs(day) ? 'differs' : '',
  ]);
  return ['', ...table([['Day', 'Branch', ...headings, ''], ...rows, ['Total', '', ...cells(sums)]], '  ')];
}

function describeLacking({ counts, lacking }: Reconciliation): string[] {
  if (!counts.lacking) return ['', '  Protheus has every cupom that counts as delivered.'];
  const rows = lacking.map(({ cupom, day, total, token }) => [cupom, day, total, token]);
  return [
    '',
    `  Protheus lacks ${counted(counts.lacking, 'cupom', 'cupons')} that the ledger counts as delivered:`,
    ...table([['Cupom', 'Day', 'R$', 'Token'], ...rows], '  '),
    ...(counts.lacking > lacking.length ? [`  and ${grouped(counts.lacking - lacking.length)} more`] : []),
    '  Look for each in Protheus. If it is not there, post it again: wosk queue retry TOKEN --force',
  ];
}
