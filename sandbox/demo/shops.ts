/** What goes on after the samples: the shops sell, and the demo tells what the user's own actions bring about. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Situacao } from '../../workflows/contract';
import { seeded } from '../random';
import { docOf, SHOPS } from './history';
import { saveMail } from './report';
import { DOC, sell } from './samples';
import { SAMPLE_CODES } from './stock';
import type { World } from './world';

const SALE_GAP_MS = 2000;
const SALES_PER_LINE = 30;

export async function keepSelling(world: World, say: (line: string) => void): Promise<never> {
  const { ledger, illi, protheus, signal } = world;
  const random = seeded('shops');
  // Not the samples' branch, so that they stay easy to find.
  const shops = SHOPS.slice(1).map((shop) => ({ ...shop }));
  const unannounced = new Set(SAMPLE_CODES);
  const mendable = new Set([DOC.rejected, DOC.stuck]);
  const delivered = ledger.db.selectFrom('wosk_queue').select('token').where('situacao', '=', Situacao.success);

  for (let sales = 1; ; sales++) {
    const shop = random.pick(shops);
    const doc = docOf(++shop.lastNumber);
    const cliente = random.pick(['', random.pick(SAMPLE_CODES)]);
    await sell(world, { doc, cliente, filial: shop.filial, items: 1 + random.below(4) });
    await sleep(SALE_GAP_MS);
    signal.throwIfAborted();

    illi.requests.length = 0;
    for (const { resource, key } of illi.accepted.splice(0)) {
      if (resource === 'cliente' && !unannounced.delete(key)) say(`Cliente ${key} arrived at ILLI.`);
    }
    for (const mail of world.smtp.mails.splice(0)) say(`A report came by mail: ${await saveMail(world, mail)}`);
    for (const mended of mendable) {
      if (!(await delivered.where('document', '=', mended).executeTakeFirst())) continue;
      mendable.delete(mended);
      say(`Cupom ${mended} got through to Protheus.`);
    }
    if (sales % SALES_PER_LINE === 0) say(`${sales} more sales. Protheus has taken ${protheus.stats.accepted} cupons.`);
  }
}
