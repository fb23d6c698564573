import { partsOf } from '../../../linx/by-keys';
import { sameKey } from '../../../platform/keys';
import { keyPart } from '../../../capture/flagged-view/records';
import { isNumbered, keyOf, partsOfCupom, type Cupom, type CupomKey } from '../cupom';

/** The sale that a returned item came from. `filial` is blank where LINX does not say. */
export type Origin = Pick<CupomKey, 'filial' | 'doc' | 'serie'>;

/** A cupom that the ledger or Protheus knows. */
export interface Candidate extends CupomKey {
  delivered: boolean;
  token?: string;
}

const same = (a: string, b: string): boolean => a.toUpperCase() === b.toUpperCase();

export function originsOf(cupom: Cupom): Origin[] {
  const own = keyOf(partsOfCupom(cupom));
  const origins = cupom.trocas
    .flatMap(({ itens }) => itens)
    .map((row) => keyOf(partsOf(row, ['D1_FILORI', 'D1_NFORI', 'D1_SERIORI']).map(keyPart)))
    .map(({ filial, doc, serie }) => ({ filial, doc, serie }))
    .filter(({ doc }) => isNumbered(doc))
    .filter(
      ({ filial, doc, serie }) =>
        sameKey([filial || own.filial, doc, serie]) !== sameKey([own.filial, own.doc, own.serie]),
    );
  return [...new Map(origins.map((origin) => [sameKey(Object.values(origin)), origin])).values()];
}

/**
 * The known cupons that are this origin: in its branch; else, if it names none, in the buyer's branch; else in any
 * branch, sold to the same customer. `customer` is absent for a walk-in, whose code says nothing of who bought.
 */
export function matchOrigin(
  origin: Origin,
  filial: string,
  customer: string | undefined,
  known: Candidate[],
): Candidate[] {
  const numbered = known.filter(({ doc, serie }) => same(doc, origin.doc) && same(serie, origin.serie));
  const inBranch = numbered.filter((candidate) => same(candidate.filial, origin.filial || filial));
  if (inBranch.length || origin.filial || !customer) return inBranch;
  return numbered.filter(({ cliente }) => same(cliente, customer));
}
