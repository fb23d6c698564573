import { createHash } from 'node:crypto';
import { Situacao } from '../../../workflows/contract';
import type { Stores } from '../../capture/stores';
import { ledgerIdentity } from '../../ledger/migrations';
import { readMonitor } from '../../ledger/monitor';
import { isPaused } from '../../ledger/state';
import type { Service } from '../../capture/service';
import { displayTime, epochOf, timestamp } from '../../platform/time';
import { CAUSE_LABELS, causeAdvice, DESTINATION_LABELS, SITUACAO_LABELS, STUCK_ADVICE } from './labels';
import { REPORTED, reportedPages } from './rows';

export interface Group {
  label: string;
  count: number;
  advice: string;
}

/** Trouble with the service as a whole. */
export interface Warning {
  title: string;
  text: string;
}

export interface Summary {
  errors: number;
  stuck: number;
  groups: Group[];
  warnings: Warning[];
  /** The same for as long as the trouble is. Null when there is none. */
  news: string | null;
}

export const plural = (count: number, one: string, many: string): string =>
  `${count.toLocaleString('pt-BR')} ${count === 1 ? one : many}`;

const hashOf = (fact: unknown): bigint =>
  BigInt(`0x${createHash('sha256').update(JSON.stringify(fact)).digest('hex')}`);

/** Counts what is wrong with a service, without reading any item's content. */
export async function summarise(stores: Stores, service: Service): Promise<Summary> {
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
        if (cause !== 'unreachable') news ^= hashOf([token, label, mensagem]);
      }
    }
  }
  const warnings = [await captureWarning(stores, service), await backlogWarning(stores, service)].flatMap(
    (warning) => warning ?? [],
  );
  for (const { title } of warnings) news ^= hashOf(title);
  if (groups.has(CAUSE_LABELS.unreachable) || (await isRetrying(stores, service))) news ^= hashOf('unreachable');
  return { ...totals, groups: [...groups.values()], warnings, news: news ? news.toString(16) : null };
}

/** An unreachable item leaves situação 4 for the length of each retry, which is no recovery. */
async function isRetrying({ ledger }: Stores, { name }: Service): Promise<boolean> {
  const found = await ledger.db
    .selectFrom('wosk_queue')
    .select('token')
    .where('acao', '=', name)
    .where('situacao', 'in', [Situacao.sending, Situacao.error])
    .where('failures', '>', 0)
    .limit(1)
    .executeTakeFirst();
  return found !== undefined;
}

async function captureWarning({ ledger, settings }: Stores, { name }: Service): Promise<Warning | undefined> {
  const { finished_at, mensagem } = await readMonitor(ledger.db, name);
  const since = finished_at ?? (await ledgerIdentity(ledger.db)).createdAt;
  const detail = mensagem ? ` Mensagem: ${mensagem}` : '';
  if (Date.now() - epochOf(since) > settings.STUCK_AFTER + settings.of(name).CAPTURE_INTERVAL) {
    const text = `Nenhuma leitura do LINX terminou desde ${displayTime(since)}. O que é novo fica lá, à espera.`;
    return { title: 'Captura parada', text: `${text} Avise a TI.${detail}` };
  }
  return mensagem
    ? { title: 'Captura com problema', text: `A última leitura do LINX falhou. Avise a TI.${detail}` }
    : undefined;
}

/** While a destination is down or paused its backlog stays pending, so no error would tell of it. */
async function backlogWarning({ ledger, settings }: Stores, service: Service): Promise<Warning | undefined> {
  const { count, oldest } = await ledger.db
    .selectFrom('wosk_queue')
    .select(({ fn }) => [fn.countAll<number>().as('count'), fn.min<string | null>('data').as('oldest')])
    .where('acao', '=', service.name)
    .where('situacao', '=', Situacao.pending)
    .where('data', '<=', timestamp(Date.now() - settings.STUCK_AFTER))
    .executeTakeFirstOrThrow();
  if (!oldest) return undefined;
  const waiting = `${plural(count, 'registro espera', 'registros esperam')} o envio, desde ${displayTime(oldest)}.`;
  const destination = DESTINATION_LABELS[service.destination];
  return (await isPaused(ledger.db, service.destination))
    ? { title: 'Envio pausado', text: `${waiting} A TI pausou o envio ao ${destination}. Não lance à mão.` }
    : {
        title: 'Envio atrasado',
        text: `${waiting} O ${destination} pode estar fora do ar. Não lance à mão: avise a TI.`,
      };
}
