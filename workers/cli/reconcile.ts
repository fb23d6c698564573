import type { Command } from 'commander';
import { partition } from 'es-toolkit';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { reconcile } from '../../activities/jobs/reconcile/reconcile';
import { differs, type Reconciliation, type SinceReason } from '../../activities/jobs/reconcile/result';
import { plus } from '../../activities/jobs/reconcile/totals';
import { serviceNamed, type Service } from '../../activities/services/service';
import { counted, grouped, output, table, type Cell } from './output';
import { actor, stopSignal, withContext } from './session';

/** Apart from 1, so that a script can tell a finding from a failure. */
const SOMEONE_MUST_LOOK = 2;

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
    .addHelpText(
      'after',
      `\nEnds with status ${SOMEONE_MUST_LOOK} if it lists a discrepancy, or a flagged record that nobody has delivered.`,
    )
    .action((name: string | undefined, options: { since?: string; dryRun?: boolean; json?: boolean }) =>
      withContext(async (context) => {
        const { since, dryRun } = options;
        const signal = stopSignal();
        const results: Reconciliation[] = [];
        for (const service of name === undefined ? context.services : [serviceNamed(context.services, name)]) {
          results.push(await reconcile(context, service, { actor: actor(), since, dryRun, signal }));
        }
        output(results, options, (all) =>
          all.flatMap((result) => describe(result, serviceNamed(context.services, result.service))),
        );
        if (results.some(({ counts }) => counts.lacking + counts.differing + counts.flagged)) {
          process.exitCode = SOMEONE_MUST_LOOK;
        }
      }),
    );
}

function describe(result: Reconciliation, { destination, noun }: Service): string[] {
  const { service, since, sinceReason, dryRun, counts } = result;
  const [enqueued, settled] = dryRun ? ['would be enqueued', 'would be settled'] : ['enqueued', 'settled'];
  const toProtheus = [
    `  ${counted(counts.settled, 'unknown outcome or rejection', 'unknown outcomes and rejections')} found in Protheus, ${settled}`,
    ...describeDays(result),
    ...describeLacking(result, noun),
    ...describeDiffering(result, noun),
    ...describeFlagged(result, noun),
  ];
  return [
    `${service}, since ${since?.slice(0, 19) ?? 'the beginning'} (${REASONS[sinceReason]})`,
    `  ${grouped(counts.missed)} missed by capture, ${enqueued}`,
    `  ${counted(counts.reread, 'error')} read again: ${grouped(counts.changed)} changed in LINX, ${enqueued}`,
    ...(destination === 'protheus' ? toProtheus : []),
    '',
  ];
}

function describeDays({ days, view }: Reconciliation): string[] {
  if (!days.length) return [];
  const sides = view === 'none' ? SIDES.slice(0, 2) : SIDES;
  const sums = sides.map((side) => days.map((day) => day[side]).reduce(plus));
  const width = Math.max(...sums.map(({ total }) => total.length));
  const cells = (tallies: typeof sums) => tallies.flatMap(({ count, total }) => [count, total.padStart(width)]);
  const headings = ['LINX', 'Delivered', 'Protheus', 'Lacking']
    .slice(0, sides.length)
    .flatMap((side) => [side, 'R$'.padStart(width)]);
  const rows = days.map((day) => [
    day.day || 'unknown',
    day.branch,
    ...cells(sides.map((side) => day[side])),
    differs(day, view) ? 'differs' : '',
  ]);
  return ['', ...table([['Day', 'Branch', ...headings, ''], ...rows, ['Total', '', ...cells(sums)]], '  ')];
}

type Noun = Service['noun'];

/** A list under its heading, and what to do about it. Nothing where the count is zero. */
function section(count: number, heading: string, rows: Cell[][], advice: string): string[] {
  if (!count) return [];
  const more = count - (rows.length - 1);
  return ['', `  ${heading}:`, ...table(rows, '  '), ...(more ? [`  and ${grouped(more)} more`] : []), `  ${advice}`];
}

function describeLacking({ counts, lacking, view }: Reconciliation, { one, many }: Noun): string[] {
  if (view === 'none') return ['', '  Nothing was checked in Protheus, as there is no view of what it has.'];
  if (!counts.lacking) return ['', `  Protheus has every ${one} that counts as delivered.`];
  const rows = (sales: typeof lacking) => [
    ['Number', 'Day', 'R$', 'Token'],
    ...sales.map(({ cupom, day, total, token }) => [cupom, day, total, token]),
  ];
  const [recent, older] = partition(lacking, (sale) => sale.recent);
  const overdue = counts.lacking - recent.length;
  return [
    ...section(
      overdue,
      `${view === 'believed' ? 'Protheus' : "Protheus's view"} lacks ${counted(overdue, one, many)} that the ledger counts as delivered`,
      rows(older),
      view === 'believed'
        ? 'Look for each in Protheus. If it is not there, post it again: wosk queue retry TOKEN --force'
        : 'The view lists none of what was delivered, so it is not believed. Mend it before you post anything again.',
    ),
    ...section(
      recent.length,
      `Protheus's view still lacks ${counted(recent.length, one, many)} delivered a short while ago`,
      rows(recent),
      'The view may only be lagging. Post nothing again yet: each leaves this list by itself once it shows.',
    ),
  ];
}

function describeDiffering({ counts, differing }: Reconciliation, { one, many }: Noun): string[] {
  return section(
    counts.differing,
    `LINX no longer agrees with ${counted(counts.differing, `delivered ${one}`, `delivered ${many}`)}`,
    [['Number', 'Token', 'Discrepancy'], ...differing.map(({ cupom, token, detail }) => [cupom, token, detail])],
    'None is posted again. Mend it in LINX or in Protheus; if it is right as it is: wosk dismiss TOKEN --reason TEXT',
  );
}

function describeFlagged({ service, counts, flagged, since }: Reconciliation, { one, many }: Noun): string[] {
  return section(
    counts.flagged,
    `Flagged in LINX, and in neither the ledger nor Protheus, ${counted(counts.flagged, one, many)}`,
    [['Number', 'Day', 'R$'], ...flagged.map(({ cupom, day, total }) => [cupom, day, total])],
    `Whoever flagged them may have posted them. If nobody did: wosk takeover --service ${service} --since ${since?.slice(0, 10) ?? 'DATE'} --apply`,
  );
}
