import type { Service } from '../../../../activities/capture/service';
import type { Stores } from '../../../../activities/capture/stores';
import type { Layout } from '../../../../activities/platform/site-contract';
import { saoPauloTime, type Timestamp } from '../../../../activities/platform/time';
import { expectedOf, isProtheusService } from '../../../../activities/protheus/service';
import type { PhpQueue } from '../php-queue';
import { phpRecords, type PhpRecord } from '../php-records';
import { judgeStored, replyOf } from '../php-reply';
import { compareBodies } from './bodies';
import { Findings, type Answer, type Finding } from './findings';
import { compareHolds } from './holds';
import { compareReply, garbledText, hasVerdict, judgeIlliReply } from './replies';
import { ReplySamples } from './suggestion';

export type Question = 'bodies' | 'replies' | 'holds';

export interface Comparison {
  service: string;
  since: Timestamp | null;
  comparedAt: Timestamp;
  rows: number;
  /** No group disagrees. */
  agrees: boolean;
  questions: Record<Question, Answer>;
  /** Lines for `PROTHEUS_CONTRACT` under which more replies would be judged as PHP judged them. */
  suggestedContract: { reply: Partial<Layout> } | null;
}

export interface CompareOptions {
  since?: Timestamp;
  onProgress?(done: number, total: number): void;
}

/** Rehearses a service against the PHP libraries' history. It writes nothing, and calls no destination. */
export async function compare(
  stores: Stores,
  service: Service,
  queue: PhpQueue,
  options: CompareOptions = {},
): Promise<Comparison> {
  const filter = { acao: service.name, since: options.since };
  const total = await queue.count(filter);
  const [bodies, replies, holds] = [new Findings(), new Findings(), new Findings()];
  const samples = new ReplySamples();
  let rows = 0;

  for await (const page of queue.pages(filter)) {
    const records = await phpRecords(stores, service, page);
    for (const record of records) {
      bodies.add(record.key, compareBodies(service, record, stores.settings));
      if (hasVerdict(record.row)) replies.add(record.key, judgeAgain(stores, service, record, samples));
    }
    for (const { key, findings } of await compareHolds(stores, service, records)) holds.add(key, findings);
    rows += page.length;
    options.onProgress?.(rows, total);
  }

  const questions = { bodies: bodies.answer(), replies: replies.answer(), holds: holds.answer() };
  const reply = samples.suggest(stores.settings.PROTHEUS_CONTRACT);
  return {
    service: service.name,
    since: options.since ?? null,
    comparedAt: saoPauloTime(),
    rows,
    agrees: Object.values(questions).every(({ disagreeing }) => !disagreeing),
    questions,
    suggestedContract: reply ? { reply } : null,
  };
}

function judgeAgain({ settings }: Stores, service: Service, record: PhpRecord, samples: ReplySamples): Finding[] {
  const { row, key, current } = record;
  const reply = replyOf(row);
  if (!reply) return compareReply(row, undefined);
  if (!isProtheusService(service)) {
    const findings = compareReply(row, { reply, verdict: judgeIlliReply(reply) });
    return settings.ILLI_CHARSET ? findings : [...findings, ...garbledText(reply)];
  }
  const parts = current?.parts ?? key.split('-');
  const expected = expectedOf(service, settings, parts, parts[0] ?? '');
  samples.add(row.situacao, reply, expected);
  const findings = compareReply(row, { reply, verdict: judgeStored(reply, expected, settings.PROTHEUS_CONTRACT) });
  return settings.PROTHEUS_CHARSET ? findings : [...findings, ...garbledText(reply)];
}
