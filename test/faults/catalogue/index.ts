import { DESTINATION_FAULTS } from './destinations';
import { deploy, ledgerRestored } from './installation';
import { MISLEADING_FAULTS, OUTAGE_FAULTS } from './misleading';
import { SERVER_FAULTS, WORKER_FAULTS } from './processes';
import { BULK_FAULTS, SOURCE_FAULTS } from './source';

const CHEAP_FAULTS = { ...DESTINATION_FAULTS, ...SOURCE_FAULTS };
/** These two stop every worker. The first opens a seed, and the second ends one. */
export const [DEPLOY, RESTORE] = ['deploy-from-release', 'ledger-restored'];
const INSTALLATION_FAULTS = { [DEPLOY]: deploy, [RESTORE]: ledgerRestored };
export const FAULTS = {
  ...WORKER_FAULTS,
  ...SERVER_FAULTS,
  ...BULK_FAULTS,
  ...OUTAGE_FAULTS,
  ...INSTALLATION_FAULTS,
  ...MISLEADING_FAULTS,
  ...CHEAP_FAULTS,
};

/** A seed's faults. Each family is dealt in turn, so that a few seeds in a row cover the whole catalogue. */
export function planOf(seed: number, count: number): string[] {
  const deal = (family: object, share: number) => {
    const names = Object.keys(family);
    const [from, to] = [seed - 1, seed].map((dealt) => Math.floor(dealt * share));
    return Array.from({ length: to - from }, (_, i) => names[(from + i) % names.length]);
  };
  const chosen = [
    deal(WORKER_FAULTS, count / 8),
    deal(SERVER_FAULTS, count / 16),
    deal(BULK_FAULTS, count / 80),
    deal(OUTAGE_FAULTS, count / 32),
    deal(INSTALLATION_FAULTS, count / 80),
    deal(MISLEADING_FAULTS, count / 4),
  ].flat();
  return [...chosen, ...deal(CHEAP_FAULTS, count - chosen.length)];
}
