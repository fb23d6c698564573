import { Situacao } from '../../../workflows/contract';
import { audit } from '../../ledger/history';
import { itemPages } from '../../ledger/items';
import { lookUpProtheus } from '../../services/protheus-cupom-fiscal/delivery/assess';
import { settlePresent, wakeDependants, wakeUp } from '../../services/protheus-cupom-fiscal/delivery/transitions';
import { timestamp } from '../../platform/time';
import { paced } from '../../platform/paced';
import type { Run } from './recapture';

/** Makes a 2 of each cupom of unknown outcome that Protheus has, and says how many there were. */
export async function settleUnknownOutcomes({ stores, service, actor, action, dryRun, signal }: Run): Promise<number> {
  const { db } = stores.ledger;
  const errors = { acao: service.name, situacao: Situacao.error, until: timestamp() };
  let settled = 0;
  for await (const page of paced(itemPages(db, errors, ['partes', 'cause']), signal)) {
    const unknown = page.filter(({ cause }) => cause === 'outcome unknown');
    const protheusHas = await lookUpProtheus(stores, unknown);
    for (const seen of unknown.filter((item) => protheusHas(item) === 'same')) {
      if (!dryRun) {
        const item = await settlePresent(stores, seen, wakeUp());
        if (item.situacao !== Situacao.success) continue;
        await wakeDependants(db, item);
        await audit(db, { actor, action, acao: service.name, detail: item.mensagem }, [item.token]);
      }
      settled++;
    }
  }
  return settled;
}
