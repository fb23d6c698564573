import { Situacao, type Cause } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { getItem, NO_BLOCKER, partsOfItem, verdictColumns } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { sameKey, type Parts } from '../../../platform/keys';
import { groupBy } from '../../../platform/lists';
import { epochOf } from '../../../platform/time';
import { headersByNumber, inProtheus } from '../capture/source';
import { cupomOf, GONE, labelOf, partsOfCupom, type Cupom } from '../cupom';
import { shortfalls } from '../rules/completeness';
import { toPayload } from '../rules/payload';
import { cycleThrough, lookUpBlockers, type Blocker } from './dependencies';

/** The state of a cupom that must not be posted now. */
export type Hold = Pick<Item, 'situacao' | 'cause' | 'mensagem'> & Blocker & { digest?: typeof GONE };

export type Assessment = { kind: 'ready'; body: object } | { kind: 'present' } | { kind: 'held'; hold: Hold };

function refusal(cause: Cause, message: string, more: Partial<Hold> = {}): Assessment {
  return {
    kind: 'held',
    hold: { ...verdictColumns({ situacao: Situacao.error, cause, message }), ...NO_BLOCKER, ...more },
  };
}

export const LEFT_LINX = refusal('invalid', 'O cupom não está mais no LINX com esta chave', { digest: GONE });

export function holds(item: Item, hold: Hold): boolean {
  return (Object.keys(hold) as (keyof Hold)[]).every((column) => item[column] === hold[column]);
}

/** What Protheus has of each item: the cupom itself, or its number under a customer that LINX has since corrected. */
export async function lookUpProtheus(stores: Stores, items: readonly Pick<Item, 'partes'>[]) {
  const number = (parts: Parts) => sameKey(parts.slice(0, 3));
  const byNumber = groupBy(await inProtheus(stores, items.map(partsOfItem)), number);
  const has = (parts: Parts) => byNumber.get(number(parts))?.some((found) => sameKey(found) === sameKey(parts));
  const underAnotherKey = items.map(partsOfItem).filter((parts) => has(parts) === false);
  const headers = await headersByNumber(stores, underAnotherKey);
  return (item: Pick<Item, 'partes'>): 'same' | 'other customer' | undefined => {
    const parts = partsOfItem(item);
    if (has(parts)) return 'same';
    const inLinx = headers(parts).map((header) => sameKey(partsOfCupom({ header })));
    const corrected = byNumber.get(number(parts))?.some((found) => !inLinx.includes(sameKey(found)));
    return corrected ? 'other customer' : undefined;
  };
}

/** Decides what to do with each of a batch of unposted cupons, with a fixed number of queries. It writes nothing. */
export async function assess(stores: Stores, items: readonly Item[]): Promise<Assessment[]> {
  const batch = items.map((item) => ({ item, cupom: cupomOf(item) }));
  const cupons = batch.map(({ cupom }) => cupom);
  const [protheusHas, blockerOf] = await Promise.all([lookUpProtheus(stores, items), lookUpBlockers(stores, cupons)]);
  const links = new Map<string, Item | undefined>();

  async function assessOne(item: Item, cupom: Cupom): Promise<Assessment> {
    const found = protheusHas(item);
    if (found === 'same') return { kind: 'present' };
    if (item.duplicate_of && !item.forced) {
      const first = await getItem(stores.ledger.db, item.duplicate_of);
      return refusal('duplicate', `Mesma venda do cupom ${labelOf(partsOfItem(first))}, registrado com outra chave`);
    }
    if (found && !item.forced) return refusal('duplicate', 'O Protheus já tem este cupom, com outro cliente ou loja');

    const payload = toPayload(cupom);
    if ('problem' in payload) return refusal('invalid', payload.problem);
    if (item.released && cupom.itens.length) return { kind: 'ready', body: payload.body };

    const short = shortfalls(cupom, stores.settings.PROTHEUS_CONTRACT).map(({ text }) => text);
    if (short.length) return incomplete(stores, item, `Cupom incompleto no LINX; ${short.join('; ')}`);

    const blocker = blockerOf(cupom);
    if (!blocker) return { kind: 'ready', body: payload.body };
    const chain = await cycleThrough(stores, { ...item, ...blocker }, links);
    if (chain) return refusal('cycle', `As trocas formam um ciclo, ${chain.join(' → ')}`, blocker);
    const awaited = blocker.blocker_type === 'cliente' ? 'cliente' : 'cupom de origem';
    const mensagem = `Aguardando ${awaited} ${blocker.blocker_key} no Protheus`;
    return { kind: 'held', hold: { situacao: Situacao.suspended, cause: null, mensagem, ...blocker } };
  }

  const assessments: Assessment[] = [];
  for (const { item, cupom } of batch) assessments.push(await assessOne(item, cupom));
  return assessments;
}

/** Missing lines are no error until they have had time to arrive. */
function incomplete({ settings }: Stores, item: Item, mensagem: string): Assessment {
  const blocker = { ...NO_BLOCKER, blocker_type: 'linhas' } as const;
  if (Date.now() >= epochOf(item.data_adicionado) + settings.CUPOM_SETTLE) {
    return refusal('incomplete', mensagem, blocker);
  }
  return { kind: 'held', hold: { situacao: Situacao.pending, cause: null, mensagem, ...blocker } };
}
