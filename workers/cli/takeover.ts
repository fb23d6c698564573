import { InvalidArgumentError, type Command } from 'commander';
import { capitalize, sumBy } from 'es-toolkit';
import type { Stores } from '../../activities/capture/stores';
import { MOST_LISTED } from '../../activities/jobs/reconcile/result';
import { WoskError } from '../../activities/platform/errors';
import { cut } from '../../activities/platform/text';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { isProtheusService, type ProtheusService } from '../../activities/protheus/service';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { serviceNamed } from '../../activities/services/service';
import { importPhpQueue, type PhpImport } from '../operations/cut-over/php-import';
import { PHP_STATES, type PhpState } from '../operations/cut-over/php-outcome';
import { takeOver, viewNameOf, type Takeover } from '../operations/cut-over/takeover';
import { counted, grouped, output, progressBar, table } from './output';
import { FROM, withPhpQueue, withQueueNames, withStoresToRead, type PhpQueueFlags } from './php-queue';
import { actor, stopSignal, withContext } from './session';

interface Flags extends Partial<PhpQueueFlags> {
  service?: string;
  since?: string;
  branch?: string;
  state?: PhpState[];
  apply?: boolean;
  json?: boolean;
}

const BECOMES: Record<PhpState, string> = {
  delivered: 'is a 2, with no POST',
  awaiting: 'awaits its callback',
  unknown: 'is of unknown outcome, with no POST',
  refused: 'is posted',
  suspended: 'is posted',
  pending: 'is posted',
};

function parseStates(text: string, earlier: PhpState[] = []): PhpState[] {
  const states = text.split(',').map((typed) => PHP_STATES.find((state) => state === typed.trim().toLowerCase()));
  if (!states.every((state) => !!state)) throw new InvalidArgumentError(`Expected some of ${PHP_STATES.join(', ')}.`);
  return [...earlier, ...states];
}

export function takeoverCommand(program: Command): void {
  const command = program
    .command('takeover')
    .description("list the cupons in the PHP libraries' queue; without --from, those that they flagged and left")
    .option(...FROM)
    .option('--service <name>', 'without --from: a service for Protheus, in place of the cupons')
    .option('--since <date>', 'the first day of issue; it may be before the start date', parseTypedDate)
    .option('--branch <filial>', 'only this branch')
    .option('--state <states>', `only some of ${PHP_STATES.join(',')}`, parseStates);
  withQueueNames(command)
    .option('--apply', 'store them in the ledger, which posts those that Protheus lacks')
    .option('--json', 'print JSON')
    .action(({ from, ...flags }: Flags) => (from ? fromQueue({ ...flags, from }) : fromFlags(flags)));
}

async function fromQueue(flags: Flags & PhpQueueFlags): Promise<void> {
  const { service, since, branch, state: states, apply = false } = flags;
  if (service) throw new WoskError("--service cannot go with --from, which imports only PHP's cupons.");
  const bar = progressBar(apply ? 'Importing' : 'Reading');
  const onProgress = (done: number, total: number) => bar.update(done, total);
  const options = { since, branch, states, apply, actor: actor(), signal: stopSignal(), onProgress };
  const result = await withPhpQueue(flags, (queue) => {
    const work = (stores: Stores) => importPhpQueue(stores, queue, options);
    return apply ? withContext(work, { migrate: true }) : withStoresToRead(work);
  }).finally(() => bar.clear());
  output(result, flags, describeImport);
}

async function fromFlags(flags: Flags): Promise<void> {
  const { service: name = protheusCupomFiscal.name, since, apply = false, json, ...others } = flags;
  const [other] = Object.keys(others);
  if (other) throw new WoskError(`--${other} needs --from.`);
  if (!since) {
    throw new WoskError("Give --from, to import PHP's queue, or --since, to list the cupons that it flagged.");
  }
  await withContext(async (context) => {
    const service = serviceNamed(context.services, name);
    if (!isProtheusService(service)) throw new WoskError(`${service.name} goes to ILLI, and has no flag to take over.`);
    const result = await takeOver(context, service, { since, apply, actor: actor(), signal: stopSignal() });
    output(result, { json }, () => describeFlagged(result, service));
  });
}

function describeImport({ applied, states, cupons, withoutId }: PhpImport): string[] {
  const listed = cupons.map(({ state, leftOut, cupom, day, total, message }) => {
    return [state, cupom, day, total, leftOut ? 'left out: not in LINX' : cut(message, 80)];
  });
  const tallies = PHP_STATES.map((state) => {
    const { count, total, inLedger, leftOut } = states[state];
    return [state, count, total, inLedger, leftOut, BECOMES[state]];
  });
  const count = counted(
    sumBy(Object.values(states), (state) => state.count),
    'cupom',
    'cupons',
  );
  const withoutIdLine =
    `PROTHEUS_CONTRACT finds no id in the reply of ${counted(withoutId, 'cupom', 'cupons')} that PHP has in 5, so no ` +
    'callback can settle them. They count as unknown. Set the contract, and run this again.';
  return [
    ...(listed.length ? [...table([['In PHP', 'Cupom', 'Day', 'R$', 'Message'], ...listed]), ''] : []),
    ...(cupons.length === MOST_LISTED ? [`Only the first ${grouped(MOST_LISTED)} are listed. All are counted.`] : []),
    ...table([['In PHP', 'New', 'R$', 'In the ledger', 'Left out', 'In wosk it'], ...tallies]),
    '',
    ...(withoutId ? [withoutIdLine] : []),
    applied ? `Imported ${count}.` : `Nothing was changed. Add --apply to import ${count}.`,
  ];
}

function describeFlagged(takeover: Takeover, service: ProtheusService): string[] {
  const { noun } = service;
  const { since, applied, count, total, cupons, unflagged, checkedInProtheus } = takeover;
  const rows = cupons.map((sale) => [sale.cupom, sale.day, sale.total]);
  const lines = count ? table([[capitalize(noun.one), 'Day', 'R$'], ...rows]) : [];
  if (count > cupons.length) lines.push(`and ${grouped(count - cupons.length)} more`);
  const found = `${counted(count, `flagged ${noun.one}`, `flagged ${noun.many}`)} since ${since.slice(0, 10)}, R$ ${total}`;
  const where = checkedInProtheus ? 'in neither the ledger nor Protheus' : 'not in the ledger';
  lines.push(applied ? `Took over ${found}.` : `${found}, ${where}.`);
  if (count && !checkedInProtheus) {
    lines.push(
      `${viewNameOf(service)} is none, so Protheus may have any of them.`,
      'Nothing was changed. Look for each in Protheus, and give "wosk capture" the keys of those that it lacks.',
    );
  } else if (count && !applied) lines.push('Nothing was changed. Add --apply to take them over.');
  if (unflagged) {
    lines.push(`${grouped(unflagged)} more with no flag: capture takes those issued from the start date on.`);
  }
  return lines;
}
