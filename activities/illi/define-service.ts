import { STAMP, StampedSource, type StampedTable } from '../capture/stamped-source';
import type { Stores } from '../capture/stores';
import { fitsLedger, partsOfItem, storableKey } from '../ledger/items';
import { partsOf } from '../linx/by-keys';
import { sameKey, type Parts } from '../platform/keys';
import type { Row } from '../linx/linx';
import { groupBy } from '../platform/lists';
import type { Mapped, Service } from '../capture/service';
import { digestOf, type SourceRecord } from '../ledger/records';
import { enqueueForIlli } from './enqueue';

/** All that is particular to a service that takes a stamped LINX table to ILLI. */
export interface IlliDefinition extends StampedTable {
  /** The path under `ILLI_URL`. */
  resource: string;
  /** The tables that `join` reads, with their columns. */
  joined?: Record<string, readonly string[]>;
  /** The key's parts are whole numbers, so `007` names the row `7`. */
  numericKey?: boolean;
  /** Makes one row of those that `join` gave for a key. Without it the first is taken. */
  merge?(rows: [Row, ...Row[]]): Row;
  /** Pure. Gives the body for ILLI, or says in Portuguese what is wrong with the row. */
  map(row: Row): Mapped;
  /** Columns that the report shows and the search finds, by their heading. */
  shown?: Record<string, string>;
}

export function defineIlliService(definition: IlliDefinition): Service {
  const { name, table, key, columns, resource, numericKey, shown = {} } = definition;

  const source = new StampedSource(definition, (rows) => {
    const row = definition.merge?.(rows) ?? rows[0];
    const content = JSON.stringify(row);
    const terms = partsOf(row, Object.values(shown));
    return {
      parts: storableKey(partsOf(row, key)),
      stamp: row[STAMP] ?? null,
      content,
      digest: digestOf(content),
      terms,
    };
  });

  const split = (text: string): Parts =>
    (key.length === 1 ? [text] : text.split('-')).map((part) =>
      numericKey ? part.trim().replace(/^0+(?=\d)/, '') : part.trimEnd(),
    );

  async function lookUp({ linx }: Stores, wanted: Map<string, Parts>): Promise<Map<string, SourceRecord[]>> {
    const keys = [...wanted.values()];
    const found = groupBy(await source.byKeys(linx, keys), (record) => sameKey(record.parts));
    return new Map(
      [...wanted].flatMap(([label, parts]) => {
        const alike = found.get(sameKey(parts));
        const record = alike?.find((own) => own.parts.every((part, i) => part === parts[i])) ?? alike?.[0];
        return record ? [[label, [record]]] : [];
      }),
    );
  }

  return {
    name,
    destination: 'illi',
    resource,
    keyColumns: key,
    needs: () => ({ [table]: columns, ...definition.joined }),
    pages: (stores, position, startDate) => source.pages(stores, position, startDate),
    positionAt: (since) => ({ cursor: [since] }),
    missed: (stores, since) => source.missed(stores, since),
    keyProblem(text) {
      const parts = split(text);
      if (parts.length !== key.length || !text.trim()) return `expected ${key.join('-')}`;
      if (numericKey && !parts.every((part) => /^\d{1,9}$/.test(part))) return `expected numbers for ${key.join('-')}`;
      return text.length > 255 ? 'longer than 255 characters' : undefined;
    },
    find: (stores, keys) => lookUp(stores, new Map(keys.map((text) => [text, split(text)]))),
    reread: (stores, items) => lookUp(stores, new Map(items.map((item) => [item.token, partsOfItem(item)]))),
    enqueue: ({ ledger, linx }, records, mode) =>
      enqueueForIlli({ ledger, acao: name, mode, reread: (keys) => source.byKeys(linx, keys) }, records),
    map(content) {
      const row = JSON.parse(content) as Row;
      const parts = partsOf(row, key);
      if (key.some((column) => row[column] === null) || !parts.join('').trim()) {
        return { problem: `Chave vazia ou nula (${key.join('-')})` };
      }
      return fitsLedger(parts) ? definition.map(row) : { problem: `Chave longa demais (${key.join('-')})` };
    },
    reportColumns({ conteudo }) {
      const row = JSON.parse(conteudo ?? '{}') as Row;
      return Object.fromEntries(Object.entries(shown).map(([heading, column]) => [heading, row[column] ?? '']));
    },
  };
}
