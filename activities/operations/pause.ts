import { audit } from '../ledger/history';
import type { Ledger } from '../ledger/ledger';
import { isPaused, setPaused } from '../ledger/state';
import type { Destination } from '../services/service';

/** Stops or restarts the sending to a destination, while capture goes on. Says whether that changed anything. */
export function switchDestination(ledger: Ledger, destination: Destination, paused: boolean, actor: string) {
  return ledger.transaction(async (tx) => {
    if ((await isPaused(tx, destination)) === paused) return false;
    await setPaused(tx, destination, paused);
    await audit(tx, { actor, action: paused ? 'pause' : 'resume', detail: destination });
    return true;
  });
}
