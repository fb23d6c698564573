import type { Command } from 'commander';
import { setStartDate } from '../operations/cut-over/start-date';
import { readMonitor } from '../../activities/ledger/monitor';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { serviceNamed } from '../../activities/services/service';
import { saoPauloTime } from '../../activities/platform/time';
import { output, table, warn } from './output';
import { actor, withContext } from './session';

export function startDateCommand(program: Command): void {
  program
    .command('start-date')
    .description('show or store the date before which nothing is captured or reconciled')
    .argument('[date]', 'such as 2026-03-31 or "31/03/2026 14:30", in São Paulo', parseTypedDate)
    .option('--service <name>', 'only this service')
    .option('--json', 'print JSON')
    .action((date: string | undefined, options: { service?: string; json?: boolean }) =>
      withContext(
        async (context) => {
          const { services, ledger } = context;
          const dates = [];
          for (const service of options.service === undefined ? services : [serviceNamed(services, options.service)]) {
            if (date) await setStartDate(context, service, date, actor());
            dates.push({ service: service.name, startDate: (await readMonitor(ledger.db, service.name)).start_date });
          }
          const rows = dates.map(({ service, startDate }) => [service, startDate?.slice(0, 19) ?? 'none']);
          output(dates, options, () => table([['Service', 'Start date'], ...rows]));
          if (date && date > saoPauloTime()) warn('That date is in the future: nothing dated before it is captured.');
        },
        { migrate: true },
      ),
    );
}
