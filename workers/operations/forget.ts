/** Erases what the ledger holds of one customer, on their request (LGPD, art. 18). It sends nothing, now or later. */
import { chunk, uniq } from 'es-toolkit';
import type { Stores } from '../../activities/capture/stores';
import { audit } from '../../activities/ledger/history';
import { stateOf } from '../../activities/ledger/item-state';
import { findItems, partsOfItem } from '../../activities/ledger/items';
import { itemsContaining } from '../../activities/ledger/listing';
import { eraseItems, itemsWithKeyPart } from '../../activities/ledger/retention';
import type { Item, LedgerDb } from '../../activities/ledger/tables';
import type { Row } from '../../activities/linx/linx';
import { WoskError } from '../../activities/platform/errors';
import { addMissingReceipts } from '../../activities/protheus/receipts';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { codesWithDocument } from '../../activities/services/loja-cliente/codes';
import { CNPJ_LENGTH, CPF_LENGTH, documentOf, spellingsOf } from '../../activities/services/loja-cliente/document';
import { KEY_NAMES, protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';

const ERASED_MESSAGE = 'Dados pessoais apagados a pedido do titular';
const MOST_CODES = 100;
const ITEMS_AT_ONCE = 200;

/** Where each service's key has the customer's code. */
const CODE_PART: Record<string, number> = {
  [lojaCliente.name]: 0,
  [protheusCupomFiscal.name]: KEY_NAMES.indexOf('cliente'),
};

export type Named = Pick<Item, 'token' | 'acao' | 'chave' | 'situacao' | 'cause'>;

export interface Forgotten {
  erased: Named[];
  /** Their content may yet have to be sent. */
  kept: Named[];
}

/** `customer` is a code, a CPF or a CNPJ. */
export async function forget(stores: Stores, customer: string, by: { actor: string; dryRun?: boolean }) {
  const { ledger } = stores;
  const tokens = await tokensOf(ledger.db, await codesOf(stores, customer.trim()));
  // A receipt is made from the content, so it must be there before that goes.
  if (tokens.length && !by.dryRun) await addMissingReceipts(ledger, protheusCupomFiscal);
  const forgotten: Forgotten = { erased: [], kept: [] };
  for (const some of chunk(tokens, ITEMS_AT_ONCE)) {
    const items = await ledger.transaction(async (tx) => {
      const locked = [...(await findItems(tx, some, ledger)).values()];
      if (!by.dryRun) await erase(tx, locked.filter(isErasable), by.actor);
      return locked;
    });
    for (const item of items) {
      const { token, acao, chave, situacao, cause } = item;
      forgotten[isErasable(item) ? 'erased' : 'kept'].push({ token, acao, chave, situacao, cause });
    }
  }
  return forgotten;
}

/** A refused cupom is still owed to Protheus, until an operator says that it is not. */
function isErasable(item: Item): boolean {
  const { kind } = stateOf(item);
  const isGivenUp = item.dismissed_at !== null || (kind === 'failed' && item.acao === lojaCliente.name);
  return !item.due_at && (kind === 'delivered' || isGivenUp);
}

async function erase(tx: LedgerDb, items: readonly Item[], actor: string): Promise<void> {
  await eraseItems(tx, items, ERASED_MESSAGE);
  for (const { acao, token } of items) await audit(tx, { actor, action: 'forget', acao }, [token]);
}

async function codesOf({ ledger, linx, settings }: Stores, typed: string): Promise<string[]> {
  const isWalkIn = (code: string) => settings.WALK_IN_CLIENTES.some((walkIn) => walkIn.toUpperCase() === code);
  if (!typed || isWalkIn(typed.toUpperCase())) {
    throw new WoskError("Give one customer's code, CPF or CNPJ. That one names nobody.");
  }
  const document = documentOf(typed);
  if (document.length !== CPF_LENGTH && document.length !== CNPJ_LENGTH) return [typed.toUpperCase()];

  // LINX may have erased the customer already, and then only the ledger knows whose document it is.
  const spellings = spellingsOf(document);
  const words = spellings.map((spelling) => [spelling]);
  const hits = (await itemsContaining(ledger, words, MOST_CODES, lojaCliente.name)).map(({ token }) => token);
  const holders = [...(await findItems(ledger.db, hits)).values()].filter(({ conteudo }) =>
    spellings.includes((JSON.parse(conteudo ?? '{}') as Row).CPF_CGC ?? ''),
  );
  const codes = [typed, document, ...holders.map(({ chave }) => chave), ...(await codesWithDocument(linx, document))];
  return uniq(codes.map((code) => code.toUpperCase())).filter((code) => !isWalkIn(code));
}

async function tokensOf(db: LedgerDb, codes: readonly string[]): Promise<string[]> {
  const tokens: string[] = [];
  for (const code of codes) {
    for (const item of await itemsWithKeyPart(db, code)) {
      if (partsOfItem(item)[CODE_PART[item.acao] ?? -1]?.toUpperCase() === code) tokens.push(item.token);
    }
  }
  return tokens;
}
