import { runStatement } from '../capture/site-statement';
import type { Stores } from '../capture/stores';
import { resolve } from '../capture/views';
import { storeFollowUpResult, unfinishedFollowUps } from '../ledger/follow-ups';
import { findItems, partsOfItem } from '../ledger/items';
import { messageOf, safeMessage, WoskError } from '../platform/errors';
import { serviceOf, type ProtheusService } from './service';

/** Runs one of the site's statements for a delivered item. A crash can repeat the statement, but never a POST. */
export async function runFollowUp(stores: Stores, services: readonly ProtheusService[], token: string, name: string) {
  const { ledger, linx, settings } = stores;
  const followUp = (await unfinishedFollowUps(ledger.db, [token])).find((row) => row.name === name);
  const item = (await findItems(ledger.db, [token])).get(token);
  if (!followUp || !item) return;
  const { definition, keyColumns } = serviceOf(services, item);
  const statement = resolve(definition.followUps?.[name], settings);
  try {
    if (statement) await runStatement(linx, statement, definition.source.parameters ?? keyColumns, partsOfItem(item));
  } catch (error) {
    await storeFollowUpResult(ledger.db, followUp, messageOf(error));
    throw new WoskError(`LINX refused ${name} (${safeMessage(error)}). "wosk queue show ${token}" has its message.`);
  }
  await storeFollowUpResult(ledger.db, followUp);
}
