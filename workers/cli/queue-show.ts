import type { ItemStory, Link } from '../operations/item-story';
import { DESTINATION_LABELS } from '../../activities/jobs/report/labels';
import { cut } from '../../activities/platform/text';
import { ageOf, displayTime } from '../../activities/platform/time';
import { Situacao, type Cause } from '../../workflows/contract';
import { counted, table } from './output';
import { stateOf } from './queue-words';

const CONTENT_WIDTH = 150;

function nextStep({ item, destination, paused }: ItemStory): string {
  const [retry, release] = ['retry', 'release'].map((command) => `wosk queue ${command} ${item.token}`);
  const name = DESTINATION_LABELS[destination];
  const byCause: Record<Cause, string> = {
    unreachable: `It is sent again by itself once ${name} answers.`,
    incomplete: `It goes by itself once LINX has the missing lines. To send it as it is: ${release}`,
    'outcome unknown': `Look for it in Protheus. If it is there, it settles by itself. Only if it is not: ${retry} --force`,
    rejected: `Mend what the message names, then: ${retry}`,
    invalid: `Nothing was sent. Mend the record in LINX, then: ${retry}`,
    cycle: `Mend the origin of the troca in LINX, then: ${retry}`,
    duplicate: `It was not sent, as it is the same sale as another cupom. If it is not, mend it in LINX, then: ${retry}`,
  };
  if (item.cause) return byCause[item.cause];
  if (item.situacao === Situacao.success) return `Nothing: ${name} has it.`;
  if (item.situacao === Situacao.awaitingCallback) return 'Protheus took it, and has yet to call back with the result.';
  if (item.blocker_type) return `It goes by itself once the wait is over. To send it as it is: ${release}`;
  return paused ? `Sending is paused: wosk resume ${destination}` : 'A worker sends it in its turn.';
}

function waitsFor({ type, key, item }: Link): string {
  if (type === 'linhas') return 'its lines in LINX';
  if (type === 'cliente') return `cliente ${key} to be in Protheus`;
  return `cupom ${key}: ${item ? [stateOf(item), item.cause && item.mensagem].filter(Boolean).join(', ') : 'not in the ledger'}`;
}

const section = (title: string, lines: string[]): string[] => (lines.length ? ['', title, ...lines] : []);

function contentLines(conteudo: string | null, full: boolean): string[] {
  if (conteudo === null) return ['  (purged)'];
  const content = JSON.parse(conteudo) as Record<string, unknown>;
  if (full) return JSON.stringify(content, null, 2).split('\n');
  const filled = (row: object) =>
    Object.entries(row).flatMap(([name, value]) => (value ? `${name}=${JSON.stringify(value)}` : []));
  const rows = Object.entries(content).flatMap(([name, value]) =>
    [value].flat().flatMap((row) => (row ? [[name, typeof row === 'object' ? filled(row).join(' ') : row]] : [])),
  ) as [string, string][];
  return table(
    rows.map(([name, text]) => [name, text.length > CONTENT_WIDTH ? `${cut(text, CONTENT_WIDTH)}…` : text]),
    '  ',
  );
}

export function describeStory(story: ItemStory, full: boolean): string[] {
  const { item, attempts, earlierAttempts, blockers, actions, followUps } = story;
  const facts = [
    ['Item', `${item.acao} ${item.chave}`],
    ['State', `${stateOf(item)}, situação ${item.situacao}, since ${displayTime(item.data)} (${ageOf(item.data)} ago)`],
    ['Message', item.mensagem],
    ...blockers.map((link, i) => [i ? '  which waits for' : 'Waits for', waitsFor(link)]),
    ['Same sale as', item.duplicate_of],
    ['Next', nextStep(story)],
    ['Captured', displayTime(item.data_adicionado)],
    ['Token', item.token],
    ['Run', story.runUrl],
  ];
  const attemptRows = attempts.map((attempt) => [
    displayTime(attempt.started_at),
    attempt.kind,
    attempt.status && `HTTP ${attempt.status}`,
    attempt.duration_ms === null ? '' : `${attempt.duration_ms} ms`,
    stateOf(attempt),
    attempt.zb_id ? `ZB_ID ${attempt.zb_id} ${attempt.message}` : attempt.message,
  ]);
  const bodies = attempts.flatMap(({ started_at, request, reply }) => [
    ...section(`Sent at ${displayTime(started_at)}`, request ? [request] : []),
    ...section(`Answer of ${displayTime(started_at)}`, reply ? [reply] : []),
  ]);
  const actionRows = actions.map(({ at, actor, action }) => [displayTime(at), action, actor]);
  const followUpRows = followUps.map(({ name, failures, message }) => [name, counted(failures, 'failure'), message]);
  return [
    ...table(facts.filter(([, value]) => value)),
    ...section(earlierAttempts ? `Attempts, after ${earlierAttempts} more` : 'Attempts', table(attemptRows, '  ')),
    ...section('Operators', table(actionRows, '  ')),
    ...section('Follow-ups yet to succeed', table(followUpRows, '  ')),
    ...section(full ? 'Content' : 'Content (--full shows all, with each body)', contentLines(item.conteudo, full)),
    ...(full ? bodies : []),
  ];
}
