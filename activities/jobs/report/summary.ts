import { createHash } from 'node:crypto';
import { Situacao } from '../../../workflows/contract';
import type { Service } from '../../capture/service';
import { findTroubles, type HealthStores } from '../../health/health';
import { CAUSE_LABELS, causeAdvice, SITUACAO_LABELS, STUCK_ADVICE } from '../../health/labels';
import { commandFor, topicOf, type Trouble } from '../../health/trouble';
import { inPortuguese, type Wording } from '../../health/wording';
import { REPORTED, reportedPages } from './rows';

export interface Group {
  label: string;
  count: number;
  advice: string;
}

/** Trouble that no error or stuck item tells of. */
export interface Warning extends Wording {
  detail?: string;
  command: string;
}

export interface Summary {
  errors: number;
  stuck: number;
  discrepancies: number;
  groups: Group[];
  warnings: Warning[];
  /** The same for as long as the trouble is. Null when there is none. */
  news: string | null;
}

/** The report lists these item by item. */
const LISTED_KINDS: Trouble['kind'][] = ['errors', 'stuck', 'unanswered'];
/** A first capture is no failure, and a mail that arrives need not say that the last one did not. */
const UNMAILED_KINDS: Trouble['kind'][] = ['no capture yet', 'report not mailed'];

const hashOf = (fact: unknown): bigint =>
  BigInt(`0x${createHash('sha256').update(JSON.stringify(fact)).digest('hex')}`);

function warningOf(trouble: Trouble): Warning {
  const detail = 'detail' in trouble ? trouble.detail : undefined;
  return { ...inPortuguese(trouble), detail, command: commandFor(trouble) };
}

/** Counts what is wrong with a service, without reading any item's content. */
export async function summarise(stores: HealthStores, service: Service): Promise<Summary> {
  const groups = new Map<string, Group>();
  const totals = { errors: 0, stuck: 0 };
  // Combined by XOR, as a retry changes the order of the items and not the news.
  let news = 0n;
  for (const situacao of REPORTED) {
    for await (const page of reportedPages(stores, service, situacao, ['cause', 'mensagem'])) {
      for (const { token, cause, mensagem } of page) {
        const label = cause ? CAUSE_LABELS[cause] : SITUACAO_LABELS[situacao];
        const advice = () =>
          situacao === Situacao.error ? causeAdvice(cause ?? 'rejected', service.destination) : STUCK_ADVICE[situacao];
        const group = groups.get(label) ?? { label, count: 0, advice: advice() };
        groups.set(label, group);
        group.count++;
        totals[situacao === Situacao.error ? 'errors' : 'stuck']++;
        // An outage is one piece of news, however many items it reaches.
        if (cause !== 'unreachable') news ^= hashOf([token, label, mensagem]);
      }
    }
  }

  const troubles = (await findTroubles(stores, [service])).filter(({ kind }) => !UNMAILED_KINDS.includes(kind));
  const warnings = troubles.filter(({ kind }) => !LISTED_KINDS.includes(kind)).map(warningOf);
  const discrepancies = troubles.find((trouble) => trouble.kind === 'discrepancies')?.count ?? 0;
  if (troubles.length) news ^= hashOf([[...new Set(troubles.map(topicOf))].sort(), discrepancies]);
  return { ...totals, discrepancies, groups: [...groups.values()], warnings, news: news ? news.toString(16) : null };
}
