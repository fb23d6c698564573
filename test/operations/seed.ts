import { runCycle } from '../../activities/capture/cycle';
import { searchItems } from '../../workers/operations/search';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';

export const REJECTED = { situacao: 4, cause: 'rejected', mensagem: 'Produto 1 não cadastrado' };
export const UNKNOWN = { situacao: 4, cause: 'outcome unknown', mensagem: 'Sem resposta' };

export const captureAll = (context, service) =>
  runCycle(context, service, { onEnqueued() {}, signal: new AbortController().signal });

/** Puts cupons in LINX, captures them, and leaves each in the ledger with its `state`. */
export async function seedCupons(context, cupons) {
  await insertCupons(
    context.linx,
    cupons.map((cupom) => sampleCupom(cupom)),
  );
  await captureAll(
    context,
    context.services.find(({ destination }) => destination === 'protheus'),
  );
  for (const { filial = '01SD0001', doc, state } of cupons) {
    const row = context.ledger.db.updateTable('wosk_queue').where('branch', '=', filial).where('document', '=', doc);
    await row.set({ due_at: null, ...state }).execute();
  }
}

export const itemNamed = async ({ ledger }, text) => (await searchItems(ledger, text, { limit: 1 })).items[0];
