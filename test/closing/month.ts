/** A month of three shops, captured from LINX and posted to the Protheus simulator by the product's own code. */
import { range } from 'es-toolkit';
import { addDays } from '../../activities/platform/days';
import { sampleCupom } from '../../sandbox/linx/samples';
import { markCupomIntegrado, TABLE } from '../../sandbox/linx/store';

/** It begins on a Sunday. */
export const MARCH = { since: '2026-03-01', until: '2026-03-31' };
export const [MALL, STREET, NEW] = ['01SD0001', '01SD0002', '01SD0003'];
export const march = (day) => addDays(MARCH.since, day - 1);
export const docOf = (number) => String(number).padStart(6, '0');

/** The mall opens every day, the street shop shuts on Sundays, and the new one opens on the 19th. */
const OPENS = { [MALL]: () => true, [STREET]: (day) => day % 7 !== 1, [NEW]: (day) => day >= 19 };

/** Two sales a day in each shop that is open, numbered from 1. On day 10 the mall sells numbers 19 and 20. */
function salesOfMarch(isShut) {
  return Object.entries(OPENS).flatMap(([filial, opens]) =>
    range(1, 32)
      .filter((day) => opens(day) && !isShut(filial, day))
      .flatMap((day) => [day, day])
      .map((day, i) => ({ filial, doc: docOf(i + 1), day: march(day), items: 1 + (i % 3) })),
  );
}

/** Delivers all that Protheus takes, and has its view show those. */
export async function deliverAll(shop, sales) {
  await shop.sell(...sales);
  const { advance } = shop.anotherWorker();
  await Promise.all((await shop.items()).filter(({ situacao }) => situacao === 0).map(({ token }) => advance(token)));
  const docs = new Set(sales.map(({ filial = MALL, doc }) => `${filial}-${doc}`));
  for (const { situacao, partes, branch, document } of await shop.items()) {
    const [filial, doc, serie, cliente] = JSON.parse(partes);
    if (situacao === 2 && docs.has(`${branch}-${document}`))
      await markCupomIntegrado(shop.linx, { filial, doc, serie, cliente });
  }
  // Long enough ago for the view to have caught up.
  await shop.ledger.db.updateTable('wosk_queue').set({ data: '2026-04-01 12:00:00.000' }).execute();
}

export const editHeader = (shop, filial, number, changes) =>
  shop.linx.db
    .updateTable(TABLE.header)
    .set(changes)
    .where('LQ_FILIAL', '=', filial)
    .where('LQ_DOC', '=', docOf(number))
    .execute();

export const dropHeader = (shop, filial, number) =>
  shop.linx.db.deleteFrom(TABLE.header).where('LQ_FILIAL', '=', filial).where('LQ_DOC', '=', docOf(number)).execute();

export const dropFromProtheus = (shop, filial, number) =>
  shop.linx.db.deleteFrom(TABLE.cupomIntegrado).where('FILIAL', '=', filial).where('DOC', '=', docOf(number)).execute();

export const centavosOf = (sale) => Math.round(Number(sampleCupom(sale).header.LQ_VLRTOT) * 100);

/** Plants a refusal, a change after delivery, a lacking cupom, a gap and a silent shop. Gives what LINX was sold. */
export async function plantedMarch(shop) {
  const sales = salesOfMarch((filial, day) => filial === STREET && day === 17).filter(
    ({ filial, doc }) => !(filial === MALL && doc === docOf(20)),
  );
  shop.protheus.script(({ key }) =>
    key?.startsWith(`${MALL}-000007`) ? { kind: 'reject', message: 'Produto <b>62</b> bloqueado' } : undefined,
  );
  await deliverAll(shop, sales);
  await editHeader(shop, STREET, 5, { LQ_VLRTOT: '10.01' });
  await dropFromProtheus(shop, NEW, 3);
  return sales;
}
