import type { Command } from 'commander';
import { takeOver, type Takeover } from '../operations/cut-over/takeover';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { counted, grouped, output, table } from './output';
import { actor, stopSignal, withContext } from './session';

export function takeoverCommand(program: Command): void {
  program
    .command('takeover')
    .description('list the cupons that the PHP libraries flagged but never delivered')
    .requiredOption('--since <date>', 'the first day of issue; it may be before the start date', parseTypedDate)
    .option('--apply', 'enqueue them, to be posted to Protheus')
    .option('--json', 'print JSON')
    .action(({ since, apply = false, json }: { since: string; apply?: boolean; json?: boolean }) =>
      withContext(async (context) => {
        const result = await takeOver(context, { since, apply, actor: actor(), signal: stopSignal() });
        output(result, { json }, describe);
      }),
    );
}

function describe({ since, applied, count, total, cupons, unflagged }: Takeover): string[] {
  const rows = cupons.map((sale) => [sale.cupom, sale.day, sale.total]);
  const lines = count ? table([['Cupom', 'Day', 'R$'], ...rows]) : [];
  if (count > cupons.length) lines.push(`and ${grouped(count - cupons.length)} more`);
  const found = `${counted(count, 'flagged cupom', 'flagged cupons')} since ${since.slice(0, 10)}, R$ ${total}`;
  lines.push(applied ? `Took over ${found}.` : `${found}, in neither the ledger nor Protheus.`);
  if (count && !applied) lines.push('Nothing was changed. Add --apply to take them over.');
  if (unflagged) {
    lines.push(`${grouped(unflagged)} more with no flag: capture takes those issued from the start date on.`);
  }
  return lines;
}
