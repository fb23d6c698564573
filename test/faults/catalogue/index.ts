import { DESTINATION_FAULTS } from './destinations';
import { SERVER_FAULTS, WORKER_FAULTS } from './processes';
import { BULK_FAULTS, SOURCE_FAULTS } from './source';

const CHEAP_FAULTS = { ...DESTINATION_FAULTS, ...SOURCE_FAULTS };
export const FAULTS = { ...WORKER_FAULTS, ...SERVER_FAULTS, ...BULK_FAULTS, ...CHEAP_FAULTS };

/** The fault that each safeguard is there for. */
export const SAFEGUARDS = { claim: 'kill-before-record', overlap: 'late-commit', 'callback-store': 'callback-early' };

/** A seed's faults. Each family is dealt in turn, so that a few seeds in a row cover the whole catalogue. */
export function planOf(seed: number, count: number): string[] {
  const deal = (family: object, share: number) => {
    const names = Object.keys(family);
    const [from, to] = [seed - 1, seed].map((dealt) => Math.floor(dealt * share));
    return Array.from({ length: to - from }, (_, i) => names[(from + i) % names.length]);
  };
  const costly = [
    deal(WORKER_FAULTS, count / 8),
    deal(SERVER_FAULTS, count / 16),
    deal(BULK_FAULTS, count / 80),
  ].flat();
  return [...costly, ...deal(CHEAP_FAULTS, count - costly.length)];
}
