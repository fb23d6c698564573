import type { Command } from 'commander';
import { serviceStatus, SITUACAO_NAMES, type ServiceStatus } from '../../activities/health/status';
import { serviceNamed } from '../../activities/services/service';
import { ageOf, span } from '../../activities/platform/time';
import { Situacao } from '../../workflows/contract';
import { counted, output, table } from './output';
import { STATE_NAMES } from './queue-words';
import { withLedger } from './session';

export function statusCommand(program: Command): void {
  program
    .command('status')
    .description('counts, lag, oldest item and errors by cause, for each service')
    .argument('[service]')
    .option('--json', 'print JSON')
    .action((name: string | undefined, options: { json?: boolean }) =>
      withLedger(async (context) => {
        const services = name ? [serviceNamed(context.services, name)] : context.services;
        output(await Promise.all(services.map((service) => serviceStatus(context, service))), options, describe);
      }),
    );
}

function describe(statuses: ServiceStatus[]): string[] {
  const overview = table([
    ['service', ...SITUACAO_NAMES.map((name) => STATE_NAMES[Situacao[name]]), 'lag', 'last capture'],
    ...statuses.map(({ service, counts, lagMs, capture }) => [
      service,
      ...SITUACAO_NAMES.map((name) => counts[name]),
      counts.pending ? span(lagMs) : '-',
      capture.finishedAt ? `${ageOf(capture.finishedAt)} ago` : 'never',
    ]),
  ]);
  const notes = statuses.flatMap((status) => {
    const lines = notesOn(status);
    return lines.length ? ['', status.service, ...lines.map((line) => `  ${line}`)] : [];
  });
  const hint = ['', 'See a group with "wosk queue list --group ID", and resend it with "wosk queue retry --group ID".'];
  return [...overview, ...notes, ...(statuses.some(({ errors }) => errors.length) ? hint : [])];
}

function notesOn({ destination, paused, capture, oldest, followUps, errors }: ServiceStatus): string[] {
  const notes = [
    paused && `PAUSED: nothing is sent until "wosk resume ${destination}".`,
    capture.state === 'problema' && `CAPTURE PROBLEM: ${capture.message}`,
    oldest && `Oldest open item: ${oldest.chave} (${STATE_NAMES[oldest.situacao]} for ${ageOf(oldest.data)})`,
    followUps > 0 && `${counted(followUps, 'follow-up statement')} yet to succeed in LINX.`,
  ];
  const groups = errors.flatMap(({ cause, count, messages }) => {
    const rest = messages.reduce((left, group) => left - group.count, count);
    const rows = messages.map((group) => [group.count, cause, group.id, group.pattern]);
    return rest ? [...rows, [rest, cause, '', '(other messages)']] : rows;
  });
  return [
    ...notes.filter((note) => typeof note === 'string'),
    ...(groups.length ? table([['errors', 'cause', 'group', 'message'], ...groups]) : []),
  ];
}
