import { sql } from 'kysely';
import { purge } from '../../activities/jobs/purge';
import { timestamp } from '../../activities/platform/time';
import { protheusCupomFiscal as service } from '../../activities/services/protheus-cupom-fiscal';
import { markCupomIntegrado, TABLE } from '../../sandbox/linx/store';
import { closePeriod } from '../../workers/operations/closing/close';
import { findingsOf, isWhole } from '../../workers/operations/closing/result';
import { storedClosing } from '../../workers/operations/closing/stored';
import { dismissItem } from '../../workers/operations/dismiss';
import { deliverAll, docOf, dropFromProtheus, dropHeader, editHeader, MALL, march, MARCH, STREET } from './month';
import { BY, close, on, open, shop, tokenOf } from './rig';

jest.setTimeout(60_000);

test('a delivery that the view has yet to show is not whole, and is no discrepancy to dismiss', async () => {
  await open();
  await deliverAll(shop, on(2, 1, 2));
  await dropFromProtheus(shop, MALL, 2);
  await shop.ledger.db.updateTable('wosk_queue').set({ data: timestamp() }).execute();
  expect(await close()).toMatchObject({
    whole: false,
    view: 'believed',
    named: [`${MALL} 03-02 not yet in Protheus 000002`],
  });
  expect(await dismissItem(shop.context, await tokenOf(MALL, 2), BY)).toBe('nothing');
  await dropFromProtheus(shop, MALL, 1);
  expect(await close()).toMatchObject({ whole: false, view: 'not believed' });
});

test('health is told of a discrepancy until it heals, but not of a period that LINX and Protheus have archived', async () => {
  await open();
  await deliverAll(shop, [...on(2, 1, 2), ...on(40, 3)]);
  const stored = async () => close().then(() => shop.rows('wosk_discrepancy'));
  await dropFromProtheus(shop, MALL, 1);
  expect(await stored()).toMatchObject([{ kind: 'not in Protheus' }]);
  await markCupomIntegrado(shop.linx, { doc: docOf(1) });
  expect(await stored()).toEqual([]);

  for (const drop of [dropHeader, dropFromProtheus]) for (const number of [1, 2]) await drop(shop, MALL, number);
  expect([await stored(), (await close()).total.counts.open]).toEqual([[], 4]);
});

test('a change to the note of a troca keeps the day open once the note cannot be read', async () => {
  await open();
  await deliverAll(shop, on(2, 1));
  const trocas = on(2, 2, 3).map((sale) => ({ ...sale, troca: { origins: [{ doc: docOf(1) }] } }));
  await deliverAll(shop, trocas);
  await shop.run(
    `UPDATE ${TABLE.trocaItens} SET D1_COD = '777' WHERE D1_DOC = (SELECT MIN(D1_DOC) FROM ${TABLE.trocaItens})`,
  );
  const named = [`${MALL} 03-02 changed 000002`];
  await closePeriod(shop.context, MARCH);
  expect(await close()).toMatchObject({ named });
  shop.context.settings = { ...shop.context.settings, VIEW_CUPOM_TROCA: 'none' };
  expect(await close()).toMatchObject({ whole: false, named });
});

test('a purged month closes as it did', async () => {
  await open();
  await deliverAll(shop, on(2, 1, 2));
  const before = await close();
  expect(await purge(shop.context, service)).toMatchObject({ items: 2 });
  expect((await close()).days).toEqual(before.days);
  await editHeader(shop, MALL, 1, { LQ_VLRTOT: '1' });
  expect(findingsOf((await close()).days)).toMatchObject([{ detail: expect.stringContaining('para R$ 1,00') }]);
});

test('an error that may yet be sent cannot be dismissed, and a dismissed one counts again once it is retried', async () => {
  await open();
  shop.onPost({ kind: 'reject', message: 'Cliente ZULMIRA bloqueado' });
  await shop.sell(...on(2, 1));
  const { token } = await shop.item(docOf(1));
  expect(await dismissItem(shop.context, token, BY)).toBe('still open');
  await shop.deliver(docOf(1));
  await expect(dismissItem(shop.context, token, { ...BY, reason: ' ' })).rejects.toThrow('Give a reason');
  expect([await dismissItem(shop.context, token, BY), await dismissItem(shop.context, token, BY)]).toEqual([
    'error',
    'nothing',
  ]);
  expect((await close()).whole).toBe(true);
  await shop.capture(`${MALL}-000001-001`);
  await shop.deliver(docOf(1));
  expect((await close()).named).toEqual([`${MALL} 03-02 rejected 000001`]);
  const { rows } = await sql`select summary from wosk_closing_day`.execute(shop.ledger.db);
  expect(JSON.stringify(rows)).toMatch(/^(?!.*ZULMIRA).*rejected/);
});

test('stored days make up any period that they cover, and a look at one branch brings its part up to date', async () => {
  await open();
  await deliverAll(shop, [...on(2, 1), { ...on(2, 1)[0], filial: STREET }]);
  const week = { since: march(1), until: march(7) };
  await closePeriod(shop.context, { ...MARCH, branch: MALL });
  expect(await storedClosing(shop.ledger, week)).toBeUndefined();
  const { days, checkedAt } = await closePeriod(shop.context, MARCH);
  expect(await storedClosing(shop.ledger, week)).toMatchObject({ ...week, days, checkedAt });
  expect(await storedClosing(shop.ledger, { ...MARCH, until: march(32) })).toBeUndefined();

  await dropFromProtheus(shop, MALL, 1);
  await closePeriod(shop.context, { ...week, branch: MALL });
  const stored = await storedClosing(shop.ledger, MARCH);
  expect([stored.checkedAt, stored.days.map(isWhole)]).toEqual([checkedAt, [false, true]]);
});
