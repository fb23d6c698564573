import { Situacao } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { partsOfItem } from '../../../ledger/items';
import type { Item } from '../../../ledger/tables';
import { partsOf } from '../../../linx/by-keys';
import { sameKey } from '../../../platform/keys';
import { chunks, groupBy } from '../../../platform/lists';
import { isSetAside } from '../capture/placement';
import { viewRows } from '../capture/source';
import { keyOf, labelOf, partsOfCupom, type Cupom } from '../cupom';
import { VIEW_COLUMNS } from '../fields';
import { matchOrigin, originsOf, type Candidate } from '../rules/origins';

export type Blocker = Pick<Item, 'blocker_type' | 'blocker_key' | 'blocker_document' | 'blocker_token'>;

/** Looks up, for a batch, the clientes and the origins that Protheus must have first. Gives each cupom's first blocker. */
export async function lookUpBlockers(
  stores: Stores,
  cupons: readonly Cupom[],
): Promise<(cupom: Cupom) => Blocker | undefined> {
  const walkIns = new Set(stores.settings.WALK_IN_CLIENTES.map((code) => code.toUpperCase()));
  const customerOf = (cupom: Cupom): string | undefined => {
    const { cliente } = keyOf(partsOfCupom(cupom));
    return cliente.trim() && !walkIns.has(cliente.toUpperCase()) ? cliente : undefined;
  };
  const codes = cupons.flatMap((cupom) => customerOf(cupom) ?? []).map((code) => [code]);
  const docs = [...new Set(cupons.flatMap(originsOf).map(({ doc }) => doc))];
  const [clientes, candidates] = await Promise.all([
    viewRows(stores, 'VIEW_CLIENTE_INTEGRADO', ['CLIENTE'], codes),
    originCandidates(stores, docs),
  ]);
  const integrated = new Set(clientes.map((row) => sameKey(partsOf(row, VIEW_COLUMNS.VIEW_CLIENTE_INTEGRADO))));

  return (cupom) => {
    const { filial, cliente, loja } = keyOf(partsOfCupom(cupom));
    const customer = customerOf(cupom);
    if (customer && !integrated.has(sameKey([cliente, loja]))) {
      return {
        blocker_type: 'cliente',
        blocker_key: `${cliente}-${loja}`,
        blocker_document: null,
        blocker_token: null,
      };
    }
    for (const origin of originsOf(cupom)) {
      const matches = matchOrigin(origin, filial, customer, candidates.get(origin.doc.toUpperCase()) ?? []);
      if (matches.some(({ delivered }) => delivered)) continue;
      const blocker_key = labelOf([matches[0]?.filial ?? (origin.filial || filial), origin.doc, origin.serie]);
      return {
        blocker_type: 'cupom',
        blocker_key,
        blocker_document: origin.doc,
        blocker_token: matches[0]?.token ?? null,
      };
    }
    return undefined;
  };
}

async function originCandidates(stores: Stores, docs: readonly string[]): Promise<Map<string, Candidate[]>> {
  const keys = docs.map((doc) => [doc]);
  const inProtheus = await viewRows(stores, 'VIEW_CUPOM_INTEGRADO', ['DOC'], keys);
  const candidates: Candidate[] = inProtheus.map((row) => ({
    ...keyOf(partsOf(row, VIEW_COLUMNS.VIEW_CUPOM_INTEGRADO)),
    delivered: true,
  }));
  for (const chunk of chunks(docs, 500)) {
    const query = stores.ledger.db
      .selectFrom('wosk_queue')
      .select(['token', 'partes', 'situacao', 'duplicate_of', 'forced']);
    for (const item of await query.where('document', 'in', chunk).execute()) {
      // Its holder is the one to wait for.
      if (isSetAside(item) && item.situacao !== Situacao.success) continue;
      candidates.push({
        ...keyOf(partsOfItem(item)),
        token: item.token,
        delivered: item.situacao === Situacao.success,
      });
    }
  }
  return groupBy(candidates, ({ doc }) => doc.toUpperCase());
}

type Link = Pick<Item, 'token' | 'partes' | 'blocker_token'>;

/** Gives the chain of cupons, if following the blockers from `item` leads back to it. `seen` spares a batch repeat reads. */
export async function cycleThrough(
  { ledger }: Stores,
  item: Link,
  seen: Map<string, Link | undefined>,
): Promise<string[] | undefined> {
  const chain = new Map<string, Link>();
  for (let link: Link | undefined = item; link && !chain.has(link.token);) {
    chain.set(link.token, link);
    const next: string | null = link.blocker_token;
    if (next === item.token) return [...chain.values(), item].map((member) => labelOf(partsOfItem(member)));
    if (next && !seen.has(next)) {
      const query = ledger.db.selectFrom('wosk_queue').select(['token', 'partes', 'blocker_token']);
      seen.set(next, await query.where('token', '=', next).executeTakeFirst());
    }
    link = next ? seen.get(next) : undefined;
  }
  return undefined;
}
