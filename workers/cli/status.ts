import type { Command } from 'commander';
import type { MessageGroup } from '../../activities/health/error-groups';
import { findTroubles } from '../../activities/health/health';
import { serviceStatus, SITUACAO_NAMES, type ServiceStatus } from '../../activities/health/status';
import { affects } from '../../activities/health/trouble';
import { runningWorkers } from '../../activities/ledger/signs-of-life';
import { ageOf, span } from '../../activities/platform/time';
import { serviceNamed } from '../../activities/services/service';
import { Situacao } from '../../workflows/contract';
import type { LedgerContext } from '../operations/filter';
import { counted, grouped, output, table, warn } from './output';
import { STATE_NAMES } from './queue-words';
import { withLedger } from './session';
import { worded, type WordedTrouble } from './trouble-words';

const TEMPORAL_TIMEOUT_MS = 1500;
const SOMEONE_MUST_LOOK = 2;

export function statusCommand(program: Command): void {
  program
    .command('status')
    .description('whether all is well, with the counts, lag, oldest item and errors of each service')
    .argument('[service]')
    .option('--check', `exit with status ${SOMEONE_MUST_LOOK} if someone must look`)
    .option('--json', 'print JSON')
    .action((name: string | undefined, options: { json?: boolean; check?: boolean }) =>
      withLedger(async (context) => {
        const services = name ? [serviceNamed(context.services, name)] : context.services;
        const paused = await askForPausedCaptures({ ...context, services });
        const troubles = (await findTroubles(context, services, paused)).map(worded);
        const statuses = await Promise.all(
          services.map(async (service) => {
            const own = troubles.filter((trouble) => affects(trouble, service));
            return { ...(await serviceStatus(context, service)), healthy: !own.length, troubles: own };
          }),
        );
        output(statuses, options, () => [...describe(statuses), '', ...verdict(troubles)]);
        if (options.check && troubles.length) process.exitCode = SOMEONE_MUST_LOOK;
      }),
    );
}

/** The workers' word on a pause can be ten seconds old. Temporal is not asked while no worker can reach it. */
async function askForPausedCaptures({ ledger, services }: LedgerContext): Promise<string[] | undefined> {
  if (!(await runningWorkers(ledger.db)).some((worker) => worker.reachesTemporal)) return undefined;
  const [{ Client, Connection }, { temporalConfig }, { pausedCaptures }] = await Promise.all([
    import('@temporalio/client'),
    import('../setup/temporal.js'),
    import('../operations/paused-captures.js'),
  ]);
  const { connectionOptions, namespace } = temporalConfig();
  // With no wait to connect and no retry, a refused connection fails at once.
  const connection = Connection.lazy({ ...connectionOptions, interceptors: [] });
  try {
    const names = services.map(({ name }) => name);
    return await pausedCaptures(new Client({ connection, namespace }), names, TEMPORAL_TIMEOUT_MS);
  } catch {
    warn('Temporal did not answer this command, so what is said of it is what the workers last saw.');
    return undefined;
  } finally {
    await connection.close();
  }
}

function verdict(troubles: readonly WordedTrouble[]): string[] {
  if (!troubles.length) return ['All is well.'];
  const lines = troubles.flatMap((trouble) => [
    `  ${'service' in trouble ? `${trouble.service}: ` : ''}${trouble.text}`,
    `    ${trouble.command}`,
  ]);
  return ['Someone must look:', ...lines];
}

function describe(statuses: readonly ServiceStatus[]): string[] {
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
    const lines = [...notesOn(status), ...errorTable(status), ...discrepancyTable(status)];
    return lines.length ? ['', status.service, ...lines.map((line) => `  ${line}`)] : [];
  });
  const hint = ['', 'See a group with "wosk queue list --group ID", and resend it with "wosk queue retry --group ID".'];
  return [...overview, ...notes, ...(statuses.some(({ errors }) => errors.length) ? hint : [])];
}

function notesOn({ oldest, followUps, dismissed }: ServiceStatus): string[] {
  return [
    oldest && `Oldest open item: ${oldest.chave} (${STATE_NAMES[oldest.situacao]} for ${ageOf(oldest.data)})`,
    followUps > 0 && `${counted(followUps, 'follow-up statement')} yet to succeed in LINX.`,
    dismissed > 0 && `${counted(dismissed, 'dismissed error')} not counted. See "wosk queue list --dismissed".`,
  ].filter((note) => typeof note === 'string');
}

const valueLines = ({ values }: MessageGroup): string[] =>
  values.map(({ label, distinct, commonest }) => {
    const rest = distinct > commonest.length ? ` and ${grouped(distinct - commonest.length)} more` : '';
    return `  ${label}: ${commonest.map(({ value }) => value).join(', ')}${rest}`;
  });

function errorTable({ errors }: ServiceStatus): string[] {
  const rows = errors.flatMap(({ cause, messages, others }) => [
    ...messages.flatMap((group) => [
      [group.count, cause, group.id, group.pattern],
      ...valueLines(group).map((line) => ['', '', '', line]),
    ]),
    ...(others.count ? [[others.count, cause, '', `(${counted(others.groups, 'other message')})`]] : []),
  ]);
  return rows.length ? table([['errors', 'cause', 'group', 'message'], ...rows]) : [];
}

function discrepancyTable({ discrepancies: { count, first } }: ServiceStatus): string[] {
  if (!count) return [];
  const rows = first.map(({ kind, chave, detail }) => [kind, chave, detail]);
  const rest = `And ${grouped(count - first.length)} more. See "wosk queue list --discrepancies".`;
  return [...table([['discrepancy', 'key', 'what differs'], ...rows]), ...(count > first.length ? [rest] : [])];
}
