import type { Verdict } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { insertCallback, insertCallbackWithoutIds } from '../ledger/callback-inbox';
import { tokenFingerprints } from '../ledger/token-fingerprints';
import { WoskError } from '../platform/errors';
import { redactedAgain, withPlaceholders, withSecretsBack } from '../platform/secrets';
import type { Settings } from '../platform/settings';
import type { SiteContract } from '../platform/site-contract';
import { cut } from '../platform/text';
import { fieldsOf } from './fields';
import { judgeCallback, type Expected } from './reply';
import { ticketOf } from './ticket';

export interface Callback {
  filial: string;
  /** Blank where the site's contract finds no ids in the body. */
  id: string;
  /** As it came, which may not be JSON. */
  body: string;
}

/** The caps on callbacks whose ids were not found, which nothing settles until the contract is mended. */
export const WITHOUT_IDS = { mostRows: 50_000, mostCharacters: 65_536 };

export function readCallback(body: string, { callback: layout }: SiteContract): Callback {
  const ticket = ticketOf(fieldsOf(body), layout);
  if (ticket.kind === 'ticket') {
    const filial = layout.filial === null ? '' : ticket.filial;
    if (filial !== undefined) return { filial, id: ticket.id, body };
  }
  return { filial: '', id: '', body };
}

/** Stores a callback, understood or not, without any secret that Protheus's error log may quote in it. */
export async function storeCallback(
  { ledger: { db }, settings }: Pick<Stores, 'ledger' | 'settings'>,
  { filial, id, body }: Callback,
): Promise<void> {
  const stored = withPlaceholders(body, settings, await tokenFingerprints(db));
  if (id) return insertCallback(db, filial, id, stored);
  const { mostRows, mostCharacters } = WITHOUT_IDS;
  if ((await insertCallbackWithoutIds(db, cut(stored, mostCharacters), mostRows)) === 'full') {
    throw new WoskError(`${mostRows} callbacks whose ids were not found are stored. Mend PROTHEUS_CONTRACT.`);
  }
}

/** Judges the `body` that `storeCallback` stored, as it was when it came. The verdict holds no secret. */
export function judgeStoredCallback(stored: string, expected: Expected, settings: Settings): Verdict {
  const verdict = judgeCallback(withSecretsBack(stored, settings), expected, settings.PROTHEUS_CONTRACT);
  return { ...verdict, message: redactedAgain(verdict.message, settings) };
}
