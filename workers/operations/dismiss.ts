import { dismissDiscrepancies } from '../../activities/ledger/discrepancies';
import { audit } from '../../activities/ledger/history';
import { withItem } from '../../activities/ledger/items';
import type { Ledger } from '../../activities/ledger/ledger';
import { WoskError } from '../../activities/platform/errors';

export const LONGEST_REASON = 500;

/** Gives how many discrepancies it dismissed. One comes back if LINX changes the record again. */
export function dismiss(ledger: Ledger, token: string, { actor, reason }: { actor: string; reason: string }) {
  const detail = reason.trim();
  if (!detail || detail.length > LONGEST_REASON)
    throw new WoskError(`Give a reason of 1 to ${LONGEST_REASON} characters.`);
  return withItem(ledger, token, async (tx, { acao, chave }) => {
    const dismissed = await dismissDiscrepancies(tx, token);
    if (!dismissed) throw new WoskError(`${chave} has no discrepancy to dismiss.`);
    await audit(tx, { actor, action: 'dismiss', acao, detail }, [token]);
    return dismissed;
  });
}
