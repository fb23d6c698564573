import { endWaits } from '../../activities/delivery/hold';
import { audit } from '../../activities/ledger/history';
import type { Ledger } from '../../activities/ledger/ledger';
import { isPaused, setPaused } from '../../activities/ledger/state';
import type { Destination } from '../../workflows/contract';

/**
 * Stops or restarts the sending to a destination, while capture goes on. A restart also lets the next trial of a hold
 * go now. `changed` says whether the pause changed, and `held` whether there was such a hold.
 */
export function switchDestination(ledger: Ledger, destination: Destination, paused: boolean, actor: string) {
  return ledger.transaction(async (tx) => {
    const held = !paused && (await endWaits(ledger, tx, destination));
    const changed = (await isPaused(tx, destination)) !== paused;
    if (changed) await setPaused(tx, destination, paused);
    if (changed || held) await audit(tx, { actor, action: paused ? 'pause' : 'resume', detail: destination });
    return { changed, held };
  });
}
