import type { Command } from 'commander';
import { WoskError } from '../../activities/platform/errors';
import { forget, type Forgotten } from '../operations/forget';
import { counted, output, table } from './output';
import { stateName } from './queue-words';
import { actor, withContext } from './session';

/** Apart from 1, so that a script can tell "not yet all" from a failure. */
const SOME_ARE_KEPT = 2;

const ALWAYS_KEPT = [
  "Each item's key, which holds the customer's code, and a hash of its content: without them it would be sent again.",
  "Each sale's receipt (day, amount, NFC-e key, time and verdict): a fiscal record that the law requires (LGPD, art. 16, I).",
];
const ELSEWHERE =
  "LINX, ILLI, Protheus, reports already mailed and the ledger's backups have their own copies. A record that changes in LINX is captured again.";

export function forgetCommand(program: Command): void {
  program
    .command('forget')
    .description("erase a customer's personal data from the ledger (LGPD), and say what must be kept")
    .argument('<customer>', "the customer's code, CPF or CNPJ")
    .option('--dry-run', 'say what would be erased, and change nothing')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      `\nEnds with status ${SOME_ARE_KEPT} if an item that may yet be sent had to keep its content.`,
    )
    .action((customer: string, { dryRun = false, json }: { dryRun?: boolean; json?: boolean }) =>
      withContext(async (context) => {
        const forgotten = await forget(context, customer, { actor: actor(), dryRun });
        if (!forgotten.erased.length && !forgotten.kept.length) {
          throw new WoskError('The ledger holds no record and no cupom of that customer. Nothing was changed.');
        }
        output({ dryRun, ...forgotten, alwaysKept: ALWAYS_KEPT }, { json }, describe);
        if (forgotten.kept.length) process.exitCode = SOME_ARE_KEPT;
      }),
    );
}

function describe({ erased, kept, dryRun }: Forgotten & { dryRun: boolean }): string[] {
  const list = (items: Forgotten['kept']) =>
    table(
      items.map((item) => [item.acao, item.chave, stateName(item)]),
      '  ',
    );
  const waiting = [
    '',
    `Kept whole, as ${kept.length === 1 ? 'it' : 'they'} may yet have to be sent:`,
    ...list(kept),
    'Run this again once each is delivered or dismissed.',
  ];
  return [
    `${dryRun ? 'Would erase' : 'Erased'} the content, requests, replies and messages of ${counted(erased.length, 'item')}.`,
    ...list(erased),
    ...(kept.length ? waiting : []),
    '',
    'Kept for good:',
    ...ALWAYS_KEPT.map((line) => `  ${line}`),
    ELSEWHERE,
  ];
}
