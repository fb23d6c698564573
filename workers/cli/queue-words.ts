/** How the commands name an item's state, and how operators name items to them. */
import { InvalidArgumentError, type Command } from 'commander';
import { WoskError } from '../../activities/platform/errors';
import type { Filter, LedgerContext, Listed } from '../operations/filter';
import { searchItems } from '../operations/search';
import { parseTypedDate, parseTypedEnd } from '../../activities/platform/typed-date';
import { serviceNamed } from '../../activities/services/service';
import { cut } from '../../activities/platform/text';
import { displayTime, ledgerTime } from '../../activities/platform/time';
import { CUPOM_SERVICE, FINAL_CAUSES, OPEN_CAUSES, Situacao, type Cause } from '../../workflows/contract';
import { table, warn } from './output';

export const STATE_NAMES: Record<Situacao, string> = {
  [Situacao.pending]: 'pending',
  [Situacao.sending]: 'sending',
  [Situacao.success]: 'delivered',
  [Situacao.suspended]: 'suspended',
  [Situacao.error]: 'error',
  [Situacao.awaitingCallback]: 'callback',
};

export const stateName = (item: Pick<Listed, 'situacao' | 'cause'> & Partial<Pick<Listed, 'dismissed_at'>>): string =>
  STATE_NAMES[item.situacao] + (item.cause ? ` (${item.cause}${item.dismissed_at ? ', dismissed' : ''})` : '');

export function itemTable(items: readonly Listed[]): string[] {
  return table([
    ['service', 'key', 'state', 'since', 'message'],
    ...items.map((item) => [
      item.acao,
      item.chave,
      stateName(item),
      displayTime(item.data),
      cut(item.mensagem ?? '', 80),
    ]),
  ]);
}

export interface FilterOptions extends Omit<Filter, 'situacoes'> {
  situacao?: Situacao[];
  day?: string;
  discrepancies?: boolean;
}

const CAUSES = [...FINAL_CAUSES, ...OPEN_CAUSES];
// prettier-ignore
const CRITERIA = [
  'situacao', 'cause', 'message', 'group', 'branch', 'day', 'since', 'until', 'dismissed', 'discrepancies',
] as const;
const MOST_MATCHES = 20;

function parseCause(typed: string): Cause {
  const cause = CAUSES.find((known) => known === typed.toLowerCase().replace(/[-_]/, ' '));
  if (!cause) throw new InvalidArgumentError(`The causes are ${CAUSES.join(', ')}.`);
  return cause;
}

function parseSituacoes(list: string): Situacao[] {
  const all = Object.values(Situacao);
  return [...new Set(list.toLowerCase().split(','))].flatMap((typed) => {
    const named = all.filter((situacao) => ['all', String(situacao), STATE_NAMES[situacao]].includes(typed.trim()));
    if (!named.length) throw new InvalidArgumentError(`Give 0 to 5, all, or ${Object.values(STATE_NAMES).join(', ')}.`);
    return named;
  });
}

/** An unset shell variable gives an empty value, which must not widen a filter to everything. */
function filled(typed: string): string {
  if (!typed.trim()) throw new InvalidArgumentError('It is empty.');
  return typed.trim();
}

export const withServiceOption = (command: Command): Command =>
  command.option('--service <name>', 'only this service', filled).option('--json', 'print JSON');

export function withFilterOptions(command: Command, byDefault: string): Command {
  return withServiceOption(command)
    .option('--situacao <list>', `numbers or names, or all (default: ${byDefault})`, parseSituacoes)
    .option('--cause <cause>', CAUSES.join(', '), parseCause)
    .option('--message <text>', 'part of the message', filled)
    .option('--group <id>', 'a group of similar errors, from "wosk status"', filled)
    .option('--branch <filial>', 'items of this branch', filled)
    .option('--day <date>', 'sales of this day', (date) => parseTypedDate(date).slice(0, 10))
    .option('--since <date>', 'last changed at or after, in São Paulo time', (date) => ledgerTime(parseTypedDate(date)))
    .option('--until <date>', 'last changed up to', (date) => ledgerTime(parseTypedEnd(date)));
}

export const hasCriteria = (options: FilterOptions): boolean => CRITERIA.some((name) => options[name] !== undefined);

export const serviceOf = ({ services }: LedgerContext, { service }: FilterOptions): string | undefined =>
  service && serviceNamed(services, service).name;

/** It leaves out dismissed errors unless they are asked for, so that no retry by filter sends one. */
export function filterOf(context: LedgerContext, options: FilterOptions, byDefault: readonly Situacao[]): Filter {
  const { situacao, cause, message, group, branch, day, since, until, dismissed = false, discrepancies } = options;
  if (since && until && since > until) throw new WoskError('--since is after --until.');
  const implied = cause || group || dismissed ? [Situacao.error] : discrepancies ? Object.values(Situacao) : byDefault;
  const situacoes = [...new Set(situacao ?? implied)];
  const criteria = { cause, branch, firstDay: day, lastDay: day, since, until, dismissed, discrepant: discrepancies };
  return { situacoes, service: serviceOf(context, options), message, group, ...criteria };
}

/** The one item that these words name. Where several match, it lists them and fails. */
export async function oneItem(context: LedgerContext, words: string[], options: FilterOptions, exactly = false) {
  const text = words.join(' ');
  const search = { service: serviceOf(context, options), limit: MOST_MATCHES };
  const { items, more, exact } = await searchItems(context.ledger, text, search);
  const [item] = items;
  if (!item) {
    throw new WoskError(
      `Nothing in the ledger matches "${text}". If LINX has it, capture it by its key, as in\n` +
        `  wosk capture ${CUPOM_SERVICE} FILIAL-DOC-SERIE`,
    );
  }
  if (items.length > 1 || (exactly && !exact)) {
    warn(...itemTable(items));
    const matches = items.length > 1 ? `matches ${more ? 'over ' : ''}${items.length} items` : 'is only part of a key';
    throw new WoskError(`"${text}" ${matches}. Give the whole key, or --service. Nothing was changed.`);
  }
  if (!exact) warn(`"${text}" is part of ${item.chave} or of its customer's details, and of no other item.`);
  return item;
}
