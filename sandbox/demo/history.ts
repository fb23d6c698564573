/** The four weeks before the demo, already delivered, with a fault of each kind for the closing to find. */
import { range } from 'es-toolkit';
import type { Stores } from '../../activities/capture/stores';
import { addDays, daysIn, today, type Day } from '../../activities/platform/days';
import { ledgerTime } from '../../activities/platform/time';
import { importRecords } from '../../activities/protheus/import';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { Situacao } from '../../workflows/contract';
import { sampleCupom } from '../linx/samples';
import { insertCupons, insertRows, TABLE } from '../linx/store';
import { seeded } from '../random';

export const HISTORY = { since: addDays(today(), -28), until: addDays(today(), -1) };
const daysAgo = (days: number): Day => addDays(today(), -days);

interface Shop {
  filial: string;
  /** The number of its last sale before the demo. */
  lastNumber: number;
  isOpen?: (day: Day) => boolean;
}

const shutsOnSundays = (day: Day) => new Date(day).getUTCDay() !== 0;

/** The first is the samples' branch, whose numbers they go on from. No other shop comes near those numbers. */
export const SHOPS: Shop[] = [
  { filial: '01SD0001', lastNumber: 116 },
  { filial: '01SD0002', lastNumber: 12_480 },
  { filial: '01SD0003', lastNumber: 23_115, isOpen: shutsOnSundays },
  { filial: '01SD0004', lastNumber: 31_902 },
  { filial: '01SD0005', lastNumber: 44_270, isOpen: (day) => day !== daysAgo(9) && day !== daysAgo(10) },
  { filial: '01SD0006', lastNumber: 58_633 },
  { filial: '01SD0007', lastNumber: 61_054, isOpen: shutsOnSundays },
  { filial: '01SD0008', lastNumber: 70_388 },
  { filial: '01SD0009', lastNumber: 85_741 },
  { filial: '01SD0010', lastNumber: 90_060, isOpen: (day) => day >= daysAgo(12) },
];

/** Each falls on the second sale of that shop's day. The two days on which 01SD0005 is silent are a fault too. */
const FAULTS = {
  lost: { filial: '01SD0002', day: daysAgo(17) },
  changed: { filial: '01SD0006', day: daysAgo(5) },
  lacking: { filial: '01SD0009', day: daysAgo(21) },
};

export const docOf = (number: number): string => String(number).padStart(6, '0');

function salesOf({ filial, lastNumber, isOpen = () => true }: Shop) {
  const random = seeded(filial);
  const sales = daysIn(HISTORY)
    .filter(isOpen)
    .flatMap((day) => range(3 + random.below(2)).map((place) => ({ filial, day, place, items: 1 + random.below(3) })));
  return sales.map((sale, i) => ({ ...sale, doc: docOf(lastNumber - sales.length + 1 + i) }));
}

type Sale = ReturnType<typeof salesOf>[number];

const has = (fault: keyof typeof FAULTS, { filial, day, place }: Sale): boolean =>
  filial === FAULTS[fault].filial && day === FAULTS[fault].day && place === 1;

/** It takes the sales in as `wosk takeover` does, since posting a month would keep the demo waiting. */
export async function writeHistory(stores: Stores): Promise<void> {
  const { linx, ledger } = stores;
  const sales = SHOPS.flatMap(salesOf).filter((sale) => !has('lost', sale));
  await insertCupons(
    linx,
    sales.map((sale) => sampleCupom({ ...sale, header: { CAPTURADO_ISNAPP: 1 } })),
  );
  const shown = sales.filter((sale) => !has('lacking', sale));
  const keys = shown.map(({ filial, doc }) => ({ FILIAL: filial, DOC: doc, SERIE: '001', CLIENTE: '', LOJA: '01' }));
  await insertRows(linx, TABLE.cupomIntegrado, keys);

  const verdict = { situacao: Situacao.success, message: 'Integrado antes da demonstração' };
  const deliveredOn = (day: Day) => ledgerTime(`${day} 18:00:00.000`);
  for await (const records of protheusCupomFiscal.all(stores, null)) {
    const imported = records.map((record) => {
      const postedAt = deliveredOn(protheusCupomFiscal.sale?.(record.content).day ?? today());
      return { record, post: { verdict, postedAt, followUpsDone: true } };
    });
    await importRecords(stores, protheusCupomFiscal, imported);
  }
  for (const day of daysIn(HISTORY)) {
    const times = { data: deliveredOn(day), data_adicionado: deliveredOn(day) };
    await ledger.db.updateTable('wosk_queue').set(times).where('day', '=', day).execute();
  }

  for (const { filial, doc } of sales.filter((sale) => has('changed', sale))) {
    const header = linx.db.updateTable(TABLE.header).where('LQ_FILIAL', '=', filial).where('LQ_DOC', '=', doc);
    await header.set({ LQ_VLRTOT: '199.90' }).execute();
  }
}
