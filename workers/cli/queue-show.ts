import { DESTINATION_LABELS } from '../../activities/health/labels';
import { stateOf } from '../../activities/ledger/item-state';
import { cut } from '../../activities/platform/text';
import { ageOf, displayTime } from '../../activities/platform/time';
import type { FinalCause } from '../../workflows/contract';
import type { ItemStory, Link } from '../operations/item-story';
import { counted, table } from './output';
import { stateName } from './queue-words';
import { worded } from './trouble-words';

const CONTENT_WIDTH = 150;

function nextStep({ item, destination, stoppedBy, discrepancies }: ItemStory): string {
  const [retry, release] = ['retry', 'release'].map((command) => `wosk queue ${command} ${item.token}`);
  const dismiss = `wosk dismiss ${item.token} --reason TEXT`;
  const name = DESTINATION_LABELS[destination];
  const stop = stoppedBy && worded(stoppedBy);
  const byCause: Record<FinalCause, string> = {
    rejected: `Mend what the message names, then: ${retry}`,
    invalid: `Nothing was sent. Mend the record in LINX, then: ${retry}`,
    cycle: `Mend the origin of the troca in LINX, then: ${retry}`,
    duplicate: `It was not sent. If it is the same sale as the other cupom: ${dismiss}. If not, mend it in LINX, then: ${retry}`,
  };
  if (item.dismissed_at) {
    return `Nothing: it was dismissed. To send it after all: ${retry}${item.cause === 'outcome unknown' ? ' --force' : ''}`;
  }
  if (discrepancies.some(({ dismissed_at }) => !dismissed_at)) {
    return `Check it in Protheus, then: ${dismiss}. Only if Protheus lacks it: ${retry} --force`;
  }
  const state = stateOf(item);
  switch (state.kind) {
    case 'failed':
      return byCause[state.cause];
    case 'unreachable':
      return `It is sent again by itself once ${name} answers.`;
    case 'outcome unknown':
      return `Look for it in Protheus. A callback or Protheus's view settles it. Only if it is not there: ${retry} --force`;
    case 'lines missing':
      return `It goes by itself once LINX has the missing lines. To send it as it is: ${release}`;
    case 'cliente missing':
    case 'origin missing':
    case 'dependency missing':
      return `It goes by itself once the wait is over. To send it as it is: ${release}`;
    case 'awaiting callback':
      return 'Protheus took it, and has yet to call back with the result.';
    case 'pending':
    case 'sending':
      return stop ? `${stop.text} Run: ${stop.command}` : 'A worker sends it in its turn.';
    case 'delivered':
      return discrepancies.length ? 'Nothing: its discrepancy was dismissed.' : `Nothing: ${name} has it.`;
  }
}

function waitsFor({ type, key, item }: Link): string {
  if (type === 'linhas') return 'its lines in LINX';
  if (type === 'cliente') return `cliente ${key} to be in Protheus`;
  return `${type === 'cupom' ? 'cupom' : 'record'} ${key}: ${item ? [stateName(item), item.cause && item.mensagem].filter(Boolean).join(', ') : 'not in the ledger'}`;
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
  const { item, sale, discrepancies, attempts, earlierAttempts, blockers, actions, followUps } = story;
  const facts = [
    ['Item', `${item.acao} ${item.chave}`],
    [
      'State',
      `${stateName(item)}, situação ${item.situacao}, since ${displayTime(item.data)} (${ageOf(item.data)} ago)`,
    ],
    ['Sale', sale && [sale.day, sale.amount, sale.customer, sale.nfceKey].filter(Boolean).join(', ')],
    ['Message', item.mensagem],
    ...discrepancies.map((found) => [
      'Differs',
      `${found.dismissed_at ? 'dismissed ' : ''}discrepancy (${found.kind}): ${found.detail}`,
    ]),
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
    stateName(attempt),
    attempt.zb_id ? `ZB_ID ${attempt.zb_id} ${attempt.message}` : attempt.message,
  ]);
  const bodies = attempts.flatMap(({ started_at, request, reply }) => [
    ...section(`Sent at ${displayTime(started_at)}`, request ? [request] : []),
    ...section(`Answer of ${displayTime(started_at)}`, reply ? [reply] : []),
  ]);
  const actionRows = actions.map(({ at, actor, action, detail }) => [displayTime(at), action, actor, detail]);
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
