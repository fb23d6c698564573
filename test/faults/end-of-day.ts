/** After the faults an operator settles what they left, by the manual's commands. Health and the closing must then be true. */
import { sumBy } from 'es-toolkit';
import { CUPONS } from './catalogue/fault';
import { FREIGHT } from './shop';
import type { World } from './world';

const ASK_AGAIN_MS = 1000;
const PERIOD = ['--since', new Date(Date.now() - 2 * 86_400_000).toISOString().slice(0, 10)];
const centavos = (reais: unknown) => Math.round(Number(reais) * 100);

/** What `wosk status --check` says. */
export async function health({ wosk }: World) {
  const { status, stdout, stderr } = await wosk('status', '--check', '--json');
  const troubles = JSON.parse(stdout || '[]').flatMap((service) => service.troubles);
  const text = [...new Set(troubles.map((trouble) => trouble.text)), stderr].join(' ').trim();
  return { isGreen: status === 0, troubles: troubles.map(({ kind }) => kind) as string[], text };
}

/** Each question starts a process, so they are spaced out. */
export const turnsGreen = (world: World, beforeAsking?: (world: World) => Promise<void>) =>
  world.waitFor(async () => {
    await beforeAsking?.(world);
    return (await health(world)).isGreen || world.pause(ASK_AGAIN_MS);
  });

/** Gives the violations. */
export const endOfDay = (world: World) =>
  world.timed('the end of the day', async () => {
    const violations: string[] = [];
    for await (const violation of settleAndCheck(world)) violations.push(violation);
    return violations;
  });

async function* settleAndCheck(world: World) {
  const { isGreen, troubles } = await health(world);
  if (world.shop.invalidClientes.size && (isGreen || !troubles.includes('errors')))
    yield 'check 9: health does not tell of the records that are in error';

  await world.showEverything();
  await world.waitFor(() => !world.background.size);
  await world.wosk('reconcile');
  yield* forceWhatProtheusLacks(world);
  await mend(world);
  if (!(await turnsGreen(world, dismissTheRest)))
    yield `check 9: health is not green at the end: ${(await health(world)).text}`;
  for (const { key, at } of world.protheus.accepted) {
    const isLater = (post) => post.key === key && post.at > at;
    if (world.protheus.requests.some(isLater)) yield `check 1: ${key} was posted again while the day was settled`;
  }
  yield* closingIsTrue(world);
}

/** The deliveries that are listed as not in Protheus must be exactly those that it lacks. */
async function* forceWhatProtheusLacks({ ledger: { db }, protheus, wosk }: World) {
  const kept = new Set(protheus.accepted.map(({ body }) => body.LQ_DOC));
  const discrepancies = db.selectFrom('wosk_discrepancy').select('token').where('kind', '=', 'not in Protheus');
  const listed = new Set((await discrepancies.execute()).map(({ token }) => token));
  for (const { token, document } of await deliveredCupons(db).execute()) {
    if (kept.has(document)) {
      if (listed.has(token)) yield `check 6: cupom ${document} is listed as not in Protheus, which shows it`;
      continue;
    }
    if (!listed.has(token)) yield `check 6: cupom ${document} is a 2 that Protheus lacks, and is no discrepancy`;
    await wosk('queue', 'retry', token, '--force');
  }
}

const deliveredCupons = (db: World['ledger']['db']) =>
  db.selectFrom('wosk_queue').select(['token', 'document']).where('acao', '=', CUPONS).where('situacao', '=', 2);

async function mend(world: World) {
  const { shop, ledger, wosk } = world;
  // Protheus's view now shows all that it has, so what is still unknown never arrived.
  const unknown = await ledger.db
    .selectFrom('wosk_queue')
    .select('token')
    .where('cause', '=', 'outcome unknown')
    .execute();
  if (unknown.length)
    await wosk('queue', 'retry', '--cause', 'outcome unknown', '--force', '--expect', String(unknown.length));
  await wosk('queue', 'retry', '--cause', 'rejected');
  for (const service of [CUPONS, 'ProtheusPedido']) await wosk('takeover', '--service', service, ...PERIOD, '--apply');
  for (const sale of shop.sales.values()) {
    if (sale.linesMissing) await shop.addLines({ ...sale.rows, header: undefined });
    if (sale.cliente && !shop.clienteSince.has(sale.cliente)) await shop.integrate(sale.cliente);
  }
  const due = (sale) => !sale.inCycle && !sale.origins.some((origin) => !due(origin));
  const delivered = deliveredCupons(ledger.db);
  const expected = [...shop.sales.values()].filter(due).length;
  await world.waitFor(async () => !world.background.size && (await delivered.execute()).length >= expected);
  await wosk('reconcile');
}

/** What no resend mends. The checks before this one found each to be true. */
async function dismissTheRest({ ledger: { db }, wosk }: World) {
  const errors = db.selectFrom('wosk_queue').select('token').where('cause', 'in', ['invalid', 'cycle', 'duplicate']);
  const changed = db.selectFrom('wosk_discrepancy').select('token').where('kind', '!=', 'not in Protheus');
  for (const query of [errors, changed]) {
    const open = await query.where('dismissed_at', 'is', null).execute();
    await Promise.all(open.map(({ token }) => wosk('dismiss', token, '--reason', 'Visto')));
  }
}

async function* closingIsTrue({ shop, protheus, wosk }: World) {
  const until = new Date().toISOString().slice(0, 10);
  const { stdout, stderr } = await wosk('closing', ...PERIOD, '--until', until, '--json');
  if (!stdout) return yield `check 10: there is no closing: ${stderr}`;
  const { days } = JSON.parse(stdout);
  const sales = [...shop.sales.values()];
  for (const branch of new Set(sales.map(({ filial }) => filial))) {
    const booked = protheus.accepted
      .filter(({ body }) => body.LQ_FILIAL === branch)
      .map(({ body }) => centavos(body.LQ_VLRTOT));
    const sold = sales
      .filter(({ filial }) => filial === branch)
      .map(
        ({ rows, changedAfterDelivery }) =>
          centavos(rows.header.LQ_VLRTOT) + (changedAfterDelivery ? centavos(FREIGHT) : 0),
      );
    const rows = days.filter((day) => day.branch === branch);
    for (const [side, amounts] of Object.entries({ linx: sold, sent: booked, protheus: booked })) {
      const tallies = rows.flatMap((day) => day[side] ?? []);
      const said = `${sumBy(tallies, ({ count }) => count)} cupons and ${sumBy(tallies, ({ total }) => centavos(total))} centavos`;
      const truth = `${amounts.length} cupons and ${sumBy(amounts, Number)} centavos`;
      if (said !== truth)
        yield `check 10: the closing of ${branch} has ${said} under "${side}", and the truth is ${truth}`;
    }
  }
}
