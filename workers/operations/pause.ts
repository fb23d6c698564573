import { audit } from '../../activities/ledger/history';
import type { Ledger } from '../../activities/ledger/ledger';
import { isPaused, setPaused } from '../../activities/ledger/state';
import type { Destination } from '../../workflows/contract';

/** Stops or restarts the sending to a destination, while capture goes on. Says whether that changed anything. */
export function switchDestination(ledger: Ledger, destination: Destination, paused: boolean, actor: string) {
  return ledger.transaction(async (tx) => {
    if ((await isPaused(tx, destination)) === paused) return false;
    await setPaused(tx, destination, paused);
    await audit(tx, { actor, action: paused ? 'pause' : 'resume', detail: destination });
    return true;
  });
}
