/** Faults that stop every worker. */
import { backUp, restore } from '../../support/stores';
import { WORKERS } from '../world';
import type { Fault } from './fault';

const SOME_POSTS = 10;
/** Temporal hears of claims up to two seconds late, so it cannot tell a younger backup from the ledger itself. */
const BACKUP_AGE_MS = 3000;

async function morePosts(world) {
  const before = world.protheus.accepted.length;
  return world.waitFor(() => world.protheus.accepted.length >= before + SOME_POSTS);
}

/** The workers began on the last release. They stop as for any deploy, and come back on this build. */
export const deploy: Fault = async (world) => {
  const { fleet } = world;
  const underLoad = await morePosts(world);
  await fleet.whileStopped('SIGTERM', () => (fleet.command = world.build.command));
  return underLoad && world.waitFor(() => fleet.ready().length === WORKERS);
};

/** The ledger's machine dies, and an older backup is restored. An operator then does what `wosk status` says. */
export const ledgerRestored: Fault = async (world) => {
  const { fleet, ledger, shop } = world;
  const unsentInBackup = shop.draft({ doc: shop.hiddenDoc(), cliente: shop.newCode(), staged: true });
  await shop.sell(unsentInBackup);
  await world.waitFor(() => world.itemOf(unsentInBackup));
  const backup = await backUp(ledger.db);
  await shop.integrate(unsentInBackup.cliente);
  await world.waitFor(() => world.protheus.postsOf(unsentInBackup.doc, unsentInBackup) > 0);
  await world.pause(BACKUP_AGE_MS);
  if (!(await morePosts(world))) return false;
  await world.disturbing('restore', () =>
    fleet.whileStopped('SIGKILL', async () => {
      const kept = new Map(backup.wosk_queue.map((item) => [item.token, item.situacao]));
      const items = await ledger.db
        .selectFrom('wosk_queue')
        .select(['token', 'document'])
        .where('document', 'is not', null)
        .execute();
      for (const { token, document } of items)
        (shop.sales.get(document) ?? shop.pedidos.get(document)).forgotten = kept.get(token) !== 2;
      await restore(ledger.db, backup);
      await Promise.all(world.afterRestore.map((step) => step()));
    }),
  );
  await world.waitFor(() => fleet.ready().length === WORKERS);
  if ((await world.wosk('status')).stdout.includes('wosk settle-ledger')) await world.wosk('settle-ledger');
  await world.wosk('queue', 'retry', '--all');
  await world.wosk('reconcile');
  return true;
};
