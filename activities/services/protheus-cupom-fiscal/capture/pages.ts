import { sql } from 'kysely';
import { CUPOM_SERVICE } from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { knownItems } from '../../../ledger/items';
import { matchAny } from '../../../linx/by-keys';
import { sameKey, type Parts } from '../../../platform/keys';
import type { Row } from '../../../linx/linx';
import { chunks } from '../../../platform/lists';
import type { Timestamp } from '../../../platform/time';
import type { Page } from '../../../capture/service';
import type { SourceRecord } from '../../../ledger/records';
import { keyOf, partsOfCupom, toRecord } from '../cupom';
import { FLAG, HEADER_KEY } from '../fields';
import { Patience, runStatement } from '../site-statements';
import { mayBeInProtheus } from './placement';
import { headerPages, inProtheus, withLines } from './source';

const partsOf = (header: Row): Parts => partsOfCupom({ header });

export async function recordsOf(stores: Stores, headers: readonly Row[]): Promise<SourceRecord[]> {
  return (await withLines(stores, headers)).map(toRecord);
}

/** Walks the unflagged cupons from the start, or from where the last cycle met its cap. */
export async function* unflaggedPages(
  stores: Stores,
  { after }: { after?: Parts },
  since: Timestamp | null,
): AsyncGenerator<Page> {
  const limit = stores.settings.of(CUPOM_SERVICE).CAPTURE_LIMIT;
  const patience = new Patience();
  for await (const { headers, after: next } of headerPages(stores, { unflagged: true, since, after }, limit)) {
    const keys = headers.map(partsOf);
    const known = await knownItems(stores.ledger.db, CUPOM_SERVICE, keys);
    const open = headers.filter((header) => {
      const item = known.get(JSON.stringify(partsOf(header)));
      return !item || !mayBeInProtheus(item);
    });
    const records = await recordsOf(stores, open);
    const acknowledge = patience.spent ? undefined : () => patience.run(() => flag(stores, keys));
    yield { read: headers.length, records, position: { after: next }, acknowledge };
  }
}

/** The cupons, flagged or not, that neither the ledger nor Protheus has. */
export async function* missedCupons(stores: Stores, since: Timestamp | null): AsyncGenerator<SourceRecord[]> {
  const limit = stores.settings.of(CUPOM_SERVICE).CAPTURE_LIMIT;
  for await (const { headers } of headerPages(stores, { since }, limit)) {
    const known = await knownItems(stores.ledger.db, CUPOM_SERVICE, headers.map(partsOf));
    const strangers = headers.filter((header) => !known.has(JSON.stringify(partsOf(header))));
    const present = new Set((await inProtheus(stores, strangers.map(partsOf))).map(sameKey));
    const missed = strangers.filter((header) => !present.has(sameKey(partsOf(header))));
    yield await recordsOf(stores, missed);
  }
}

async function flag({ linx, settings }: Stores, keys: readonly Parts[]): Promise<void> {
  const statement = settings.SQL_CUPOM_CAPTURADO;
  if (statement === 'none') return;
  if (statement) {
    for (const key of keys) await runStatement(linx, statement, keyOf(key));
    return;
  }
  // The doc goes last, to be the list. The customer may be NULL, which the key holds as blank.
  const [filial, doc, serie, cliente, loja] = HEADER_KEY;
  const blankAsNull = (column: string) => sql`COALESCE(RTRIM(${sql.ref(column)}), '')`;
  const columns = [sql.ref(filial), ...[serie, cliente, loja].map(blankAsNull), sql.ref(doc)];
  for (const chunk of chunks(keys, 100)) {
    const reordered = chunk.map(keyOf).map((key) => [key.filial, key.serie, key.cliente, key.loja, key.doc]);
    const update = linx.db.updateTable(settings.VIEW_CUPOM).set(FLAG, sql.lit(1)).where(matchAny(columns, reordered));
    await linx.retrying(() => update.execute());
  }
}
