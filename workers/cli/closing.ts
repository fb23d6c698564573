import { Option, type Command } from 'commander';
import { today } from '../../activities/platform/days';
import { groupBy } from '../../activities/platform/lists';
import { displayTime } from '../../activities/platform/time';
import { closePeriod, MOST_COMPARED_WHOLE } from '../operations/closing/close';
import { closingCsv } from '../operations/closing/csv';
import type { Period } from '../operations/closing/period';
import { findingsOf, isWhole, totalOf, type BranchDay, type Closing } from '../operations/closing/result';
import { nameOf, nextStepOf, subjectOf } from './closing-words';
import { counted, grouped, output, table } from './output';
import { periodOf, withPeriodOptions } from './period-options';
import { withContext } from './session';

/** Apart from 1, so that a script can tell a finding from a failure. */
const NOT_WHOLE = 2;
const MOST_PRINTED = 200;

export function closingCommand(program: Command): void {
  withPeriodOptions(program.command('closing'))
    .description("set each branch's and day's sales in LINX beside those sent and those that Protheus shows")
    .option('--json', 'print JSON')
    .addOption(new Option('--csv', 'print a row for each branch and day, for a Brazilian Excel').conflicts('json'))
    .addHelpText('after', `\nEnds with status 0 if the period is whole, and ${NOT_WHOLE} if not. It sends nothing.`)
    .action((options: Period & { json?: boolean; csv?: boolean }) => {
      const period = periodOf(options);
      return withContext(async (context) => {
        const closing = await closePeriod(context, period);
        const total = totalOf(closing.days, closing.view);
        const days = closing.days.map((day) => ({ whole: isWhole(day), ...day }));
        if (options.csv) process.stdout.write(closingCsv(closing));
        else output({ whole: isWhole(total), ...closing, total, days }, options, describe);
        if (!isWhole(total)) process.exitCode = NOT_WHOLE;
      });
    });
}

function describe(closing: Closing): string[] {
  const { since, until, branch, checkedAt, days } = closing;
  const lacking = days.filter((day) => !isWhole(day)).length;
  const verdict = lacking
    ? `Not whole: ${grouped(lacking)} of ${counted(days.length, 'branch day')} cannot be closed.`
    : `Whole${days.length ? '' : ', with no sale in LINX and none sent'}.`;
  return [
    `Closing of ${since} to ${until}, ${branch ? `branch ${branch}` : 'all branches'}, as of ${displayTime(checkedAt)}`,
    ...(days.length ? ['', ...figures(closing)] : []),
    ...findings(closing),
    '',
    ...limits(closing),
    verdict,
  ];
}

/** A row for each day of one branch, or else for each branch. */
function figures({ days, view, branch }: Closing): string[] {
  const sides = (['linx', 'sent', 'protheus'] as const).slice(0, view === 'none' ? 2 : 3);
  const width = totalOf(days, view).linx.total.length;
  const row = (name: string, some: readonly BranchDay[]) => {
    const total = totalOf(some, view);
    const cells = sides.flatMap((side) => [total[side]?.count, total[side]?.total.padStart(width)]);
    return [name, ...cells, isWhole(total) ? '' : 'not whole'];
  };
  const headings = ['LINX', 'Sent', 'Protheus'].slice(0, sides.length).flatMap((side) => [side, 'R$'.padStart(width)]);
  const rows = [...groupBy(days, (day) => (branch ? day.day : day.branch))].map(([name, some]) => row(name, some));
  return table([[branch ? 'Day' : 'Branch', ...headings, ''], ...rows, row('Total', days)], '  ');
}

function findings({ days, view }: Closing): string[] {
  const { open, waiting, dismissed } = totalOf(days, view).counts;
  const printed = findingsOf(days).slice(0, MOST_PRINTED);
  const more = open + waiting + dismissed - printed.length;
  const lines = printed.flatMap((finding) => [
    `  ${finding.branch} ${finding.day}  ${finding.dismissed ? 'dismissed ' : ''}${nameOf(finding)}: ${subjectOf(finding)}`,
    ...[
      'detail' in finding && finding.detail,
      'reason' in finding && finding.reason,
      !finding.dismissed && nextStepOf(finding),
    ]
      .filter(Boolean)
      .map((line) => `      ${line}`),
  ]);
  const rest = more ? [`  and ${grouped(more)} more: close one branch or day, or give --json`] : [];
  return lines.length ? ['', ...lines, ...rest] : [];
}

/** What this closing cannot vouch for. */
function limits({ view, compared, reconciled, until }: Closing): string[] {
  const since = reconciled?.since ? `, from ${reconciled.since} on` : '';
  const otherFields = reconciled ? `last compared them at ${displayTime(reconciled.at)}${since}` : 'has yet to run';
  return [
    view === 'none' && 'Nothing was checked in Protheus, as VIEW_CUPOM_INTEGRADO is none. "Sent" rests on its replies.',
    view === 'not believed' &&
      'VIEW_CUPOM_INTEGRADO lists none of what was delivered, so it is not believed. Mend it before you post anything again.',
    compared !== 'every field' &&
      `Above ${grouped(MOST_COMPARED_WHOLE)} sales, only numbers, days and amounts are compared. As for the other fields, reconcile ${otherFields}.`,
    until === today() && 'Today is not over: more sales may come.',
  ].filter((line) => line !== false);
}
