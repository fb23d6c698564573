import type { Command } from 'commander';
import { isProtheusService } from '../../activities/protheus/service';
import { counted, output } from './output';
import { actor, withContext } from './session';

export function settleLedgerCommand(program: Command): void {
  program
    .command('settle-ledger')
    .description('let a restored ledger send again; what may have been posted meanwhile becomes an unknown outcome')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nRun it only once no worker uses any other copy of this ledger.')
    .action((options: { json?: boolean }) =>
      withContext(async (context) => {
        const [{ withTemporal }, { settleLedger }] = await Promise.all([
          import('../setup/temporal.js'),
          import('../../activities/protheus/settle-ledger.js'),
        ]);
        const services = context.services.filter(isProtheusService);
        const settled = await withTemporal((client) => settleLedger(context, services, client, actor()));
        output(
          { wasBehind: settled !== undefined, unknown: settled?.unknown ?? 0 },
          options,
          ({ wasBehind, unknown }) =>
            wasBehind
              ? [
                  `Settled. ${counted(unknown, 'record')} may have been posted meanwhile, and ${unknown === 1 ? 'is' : 'are'} now of unknown outcome.`,
                  'Where the site has a view of Protheus, each that it shows settles by itself. For the rest: wosk queue list --cause outcome-unknown',
                ]
              : ['The ledger is not behind its namespace. Nothing was changed.'],
        );
      }),
    );
}
