import type { Random } from '../../../sandbox/random';
import type { World } from '../world';

/** Does its harm, mends it, and says whether it really struck. */
export type Fault = (world: World, random: Random) => Promise<boolean>;

/** Short waits, so that a seed meets every timeout. The faults below are measured against them. */
export const TIMING = {
  CAPTURE_INTERVAL: 2000,
  RECHECK_INTERVAL: 2000,
  CAPTURE_OVERLAP: 40_000,
  CUPOM_SETTLE: 3000,
  CALLBACK_TIMEOUT: 5000,
  PROTHEUS_TIMEOUT: 4000,
  ILLI_TIMEOUT: 3000,
  CLAIM_MARGIN: 3000,
  RETRY_FIRST: 200,
  RETRY_MOST: 1000,
};
export const CLIENTE_PAGE = 100;

/** Arms a seam of preload.cjs, and waits for a worker to meet it. Gives that worker's pid. */
export function atSeam(world: World, seam: string, filter = '', provoke?: () => Promise<unknown>) {
  return world.alone(seam, async () => {
    const { seams } = world;
    const met = () => seams.testimony().filter(({ event, about }) => event === 'seam' && about === seam);
    const before = met().length;
    seams.set(seam, filter);
    await provoke?.();
    await world.waitFor(() => !seams.isSet(seam) && met().length > before);
    seams.clear(seam);
    return met()[before]?.pid;
  });
}

/** Waits until the trap has sprung. */
export async function sprung<T>(world: World, traps: Set<T>, trap: T): Promise<boolean> {
  traps.add(trap);
  await world.waitFor(() => !traps.has(trap));
  return !traps.delete(trap);
}
