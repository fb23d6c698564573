import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { audit } from '../../activities/ledger/history';
import { serviceNamed } from '../../activities/services/service';
import type { Period } from '../operations/closing/period';
import { exportedItems } from '../operations/export';
import { counted, grouped, printable, warn } from './output';
import { periodOf, withPeriodOptions } from './period-options';
import { actor, withLedger } from './session';

/** It holds personal data, and an earlier archive may be the only copy of what has since been purged. */
const newPrivateFile = async (path: string) => (await open(path, 'wx', 0o600)).createWriteStream();

export function exportCommand(program: Command): void {
  withPeriodOptions(program.command('export'))
    .description("write a period's items, with their requests and replies, as a line of JSON each")
    .argument('[service]', 'all of them by default')
    .option('--out <file>', 'a new file, in place of standard output')
    .addHelpText('after', '\nA sale belongs to its day of issue, and any other record to the day of its last change.')
    .action((name: string | undefined, options: Period & { out?: string }) => {
      const period = periodOf(options);
      return withLedger(async ({ ledger, services }) => {
        const chosen = name === undefined ? services : [serviceNamed(services, name)];
        const counts = { all: 0, purged: 0 };
        async function* lines() {
          for (const service of chosen) {
            await audit(ledger.db, {
              actor: actor(),
              action: 'export',
              acao: service.name,
              detail: JSON.stringify(period),
            });
            for await (const item of exportedItems(ledger, service, period)) {
              counts.all++;
              if (item.conteudo === null) counts.purged++;
              yield `${printable(JSON.stringify(item))}\n`;
            }
          }
        }
        await pipeline(lines, options.out === undefined ? process.stdout : await newPrivateFile(options.out));
        const purged = counts.purged ? ` Of ${grouped(counts.purged)}, only the receipt was left.` : '';
        warn(`Exported ${counted(counts.all, 'item')}.${purged}`);
      });
    });
}
