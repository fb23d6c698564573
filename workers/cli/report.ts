import type { Command } from 'commander';
import { messageOf } from '../../activities/platform/errors';
import type { ReportResult } from '../../activities/jobs/report/send';
import { serviceNamed } from '../../activities/services/service';
import type { Service } from '../../activities/capture/service';
import type { LedgerContext } from '../operations/filter';
import { withLedger } from './session';

const OUTCOMES: Record<ReportResult['outcome'], string> = {
  sent: 'sent',
  recovered: 'sent word that the failures are over',
  unchanged: 'not sent, as its only failures are being retried at this moment',
  nothing: 'nothing to report',
  'not configured': 'not sent. Set SMTP_URL, MAIL_FROM and MAIL_TO, or use --out',
};

export function reportCommand(program: Command): void {
  program
    .command('report')
    .description('mail the failure report now, or write it to a file')
    .argument('[service]', 'all of them by default')
    .option('--out <file>', 'write .html, .txt or (every row of one service) .csv, and mail nothing')
    .option('--json', 'print the result as JSON')
    .action((name: string | undefined, { out, json }: { out?: string; json?: boolean }) =>
      withLedger(async (context) => {
        const services = name ? [serviceNamed(context.services, name)] : context.services;
        if (out === undefined) return mail(context, services, json);
        const { writeReport } = await import('../../activities/jobs/report/file.js');
        await writeReport(context, services, out);
        console.log(json ? JSON.stringify({ file: out }) : `Wrote ${out}`);
      }),
    );
}

/** One service's failure does not keep the others' reports from going. */
async function mail(context: LedgerContext, services: readonly Service[], json = false): Promise<void> {
  const { RecipientsRefused, sendReport } = await import('../../activities/jobs/report/send.js');
  const results = [];
  for (const service of services) {
    try {
      const result = await sendReport(context, service, { again: true });
      results.push({ service: service.name, ...result });
      if (result.outcome === 'not configured') process.exitCode = 1;
      if (!json) {
        console.log(`${service.name}: ${result.errors} in error, ${result.stuck} stuck; ${OUTCOMES[result.outcome]}`);
      }
    } catch (error) {
      const refused = error instanceof RecipientsRefused ? ` Refused: ${error.addresses.join(', ')}` : '';
      results.push({ service: service.name, outcome: 'failed', error: messageOf(error) + refused });
      console.error(`${service.name}: ${messageOf(error)}${refused}`);
      process.exitCode = 1;
    }
  }
  if (json) console.log(JSON.stringify(results));
}
