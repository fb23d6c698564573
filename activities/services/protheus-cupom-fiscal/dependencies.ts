/** What Protheus must have before a cupom: its cliente, and the sales that its troca returns. */
import { CUPOM_SERVICE, Situacao } from '../../../workflows/contract';
import type { Stores } from '../../capture/stores';
import { isAbsent, viewRows } from '../../capture/views';
import { itemsWith, partsOfItem } from '../../ledger/items';
import { partsOf } from '../../linx/by-keys';
import { groupBy } from '../../platform/lists';
import type { Settings } from '../../platform/settings';
import type { Dependency } from '../../protheus/definition';
import { inView } from '../../protheus/dependencies';
import { isSetAside } from '../../protheus/placement';
import { keyOf, partsOfCupom, type Cupom } from './cupom';
import { saysClienteIsMissing } from './rules/missing-cliente';
import { matchOrigin, originsOf, type Candidate } from './rules/origins';
import { CLIENTES_IN_PROTHEUS, CUPONS_IN_PROTHEUS, hasUnreadTroca } from './source';

/** The customer's code, unless it is blank or a walk-in code, which name nobody. */
function customerOf(cupom: Cupom, { WALK_IN_CLIENTES }: Settings): string | undefined {
  const { cliente } = keyOf(partsOfCupom(cupom));
  const isWalkIn = WALK_IN_CLIENTES.some((code) => code.toUpperCase() === cliente.toUpperCase());
  return cliente.trim() && !isWalkIn ? cliente : undefined;
}

export const cliente = inView<Cupom>({
  ...CLIENTES_IN_PROTHEUS,
  noun: 'cliente',
  keysOf: (cupom, settings) => [[customerOf(cupom, settings), keyOf(partsOfCupom(cupom)).loja]],
  saysMissing: (refusal, { header }, settings) =>
    saysClienteIsMissing(refusal, header.LQ_NOMCLI ?? '', settings.PROTHEUS_MISSING_CLIENTE),
});

/** Without its troca a sale would be booked as paid in part. */
export const trocaViews: Dependency<Cupom> = {
  lookUp: ({ settings }) =>
    Promise.resolve((cupom) => {
      if (!hasUnreadTroca(cupom, settings)) return undefined;
      const key = cupom.header.NUMERO_FISCAL_TROCA ?? '';
      const message = `Aguardando as views de troca (VIEW_CUPOM_TROCA e VIEW_CUPOM_TROCA_ITEM), sem as quais a nota de troca ${key} não pode ser lida`;
      return { type: 'registro', key, message };
    }),
};

export const origins: Dependency<Cupom> = {
  async lookUp(stores, cupons) {
    const candidates = await originCandidates(
      stores,
      cupons.flatMap(originsOf).map(({ doc }) => doc),
    );
    return (cupom) => {
      const { filial } = keyOf(partsOfCupom(cupom));
      for (const origin of originsOf(cupom)) {
        const known = candidates.get(origin.doc.toUpperCase()) ?? [];
        const matches = matchOrigin(origin, filial, customerOf(cupom, stores.settings), known);
        if (matches.some(({ delivered }) => delivered)) continue;
        const key = [matches[0]?.filial ?? (origin.filial || filial), origin.doc, origin.serie].join('-');
        const message = isAbsent(CUPONS_IN_PROTHEUS, stores.settings)
          ? `Aguardando cupom de origem ${key}, que não consta como integrado no wosk; o Protheus não foi consultado`
          : `Aguardando cupom de origem ${key} no Protheus`;
        return { type: 'cupom', key, message, document: origin.doc, token: matches[0]?.token };
      }
      return undefined;
    };
  },
};

/** The cupons with these numbers that Protheus or the ledger has, in any branch. */
async function originCandidates(stores: Stores, docs: readonly string[]): Promise<Map<string, Candidate[]>> {
  const rows = await viewRows(
    stores,
    CUPONS_IN_PROTHEUS,
    ['DOC'],
    docs.map((doc) => [doc]),
  );
  const inProtheus = rows.map((row) => ({ ...keyOf(partsOf(row, CUPONS_IN_PROTHEUS.key)), delivered: true }));
  const columns = ['token', 'acao', 'partes', 'situacao', 'duplicate_of', 'forced'] as const;
  const inLedger = (await itemsWith(stores.ledger.db, 'document', docs, columns))
    .filter(({ acao }) => acao === CUPOM_SERVICE)
    .map((item) => ({ item, delivered: item.situacao === Situacao.success }))
    // The row that stands for a duplicate is the one to wait for.
    .filter(({ item, delivered }) => delivered || !isSetAside(item))
    .map(({ item, delivered }) => ({ ...keyOf(partsOfItem(item)), token: item.token, delivered }));
  return groupBy<Candidate, string>([...inProtheus, ...inLedger], ({ doc }) => doc.toUpperCase());
}
