import { fitsLedger, partsOfItem, storableKey } from '../ledger/items';
import { digestOf, type SourceRecord } from '../ledger/records';
import { partsOf } from '../linx/by-keys';
import type { Row } from '../linx/linx';
import { sameKey, type Parts } from '../platform/keys';
import { groupBy } from '../platform/lists';
import type { Source, SourceDefinition } from './source';
import { STAMP, StampedSource, type StampedTable } from './stamped-source';
import type { Stores } from './stores';

export interface StampedTableOptions extends Omit<StampedTable, 'name'> {
  /** The tables that `join` reads, with their columns. */
  joined?: Record<string, readonly string[]>;
  /** The key's parts are whole numbers, so `007` names the row `7`. */
  numericKey?: boolean;
  /** Makes one row of those that `join` gave for a key. Without it the first is taken. */
  merge?(rows: [Row, ...Row[]]): Row;
  /** Columns that the search finds a record by. */
  searched?: readonly string[];
}

/** A LINX table whose rows are stamped when they change. A record is one row. */
export function stampedTable(options: StampedTableOptions): SourceDefinition<Row> {
  return {
    open: (name) => sourceOf(options, stampedReader(name, options)),
    parse: (content) => JSON.parse(content) as Row,
    problem: (row) => keyProblemOf(row, options.key),
  };
}

export function keyProblemOf(row: Row, key: readonly string[]): string | undefined {
  const parts = partsOf(row, key);
  if (key.some((column) => row[column] === null) || !parts.join('').trim()) {
    return `Chave vazia ou nula (${key.join('-')})`;
  }
  return fitsLedger(parts) ? undefined : `Chave longa demais (${key.join('-')})`;
}

export function stampedReader(name: string, options: StampedTableOptions): StampedSource {
  return new StampedSource({ ...options, name }, (rows) => {
    const row = options.merge?.(rows) ?? rows[0];
    const content = JSON.stringify(row);
    return {
      parts: storableKey(partsOf(row, options.key)),
      stamp: row[STAMP] ?? null,
      content,
      digest: digestOf(content),
      terms: partsOf(row, options.searched ?? []),
    };
  });
}

export function sourceOf(
  { table, key, columns, joined, numericKey }: StampedTableOptions,
  reader: StampedSource,
): Source {
  const split = (text: string): Parts =>
    (key.length === 1 ? [text] : text.split('-')).map((part) =>
      numericKey ? part.trim().replace(/^0+(?=\d)/, '') : part.trimEnd(),
    );

  async function lookUp({ linx }: Stores, wanted: Map<string, Parts>): Promise<Map<string, SourceRecord[]>> {
    const found = groupBy(await reader.byKeys(linx, [...wanted.values()]), (record) => sameKey(record.parts));
    return new Map(
      [...wanted].flatMap(([label, parts]) => {
        const alike = found.get(sameKey(parts));
        const record = alike?.find((own) => own.parts.every((part, i) => part === parts[i])) ?? alike?.[0];
        return record ? [[label, [record]]] : [];
      }),
    );
  }

  return {
    keyColumns: key,
    needs: () => ({ [table]: columns, ...joined }),
    pages: (stores, position, startDate) => reader.pages(stores, position, startDate),
    positionAt: (since) => ({ cursor: [since] }),
    all: (stores, since) => reader.walk(stores, since, 'all'),
    keyProblem(text) {
      const parts = split(text);
      if (parts.length !== key.length || !text.trim()) return `expected ${key.join('-')}`;
      if (numericKey && !parts.every((part) => /^\d{1,9}$/.test(part))) return `expected numbers for ${key.join('-')}`;
      return text.length > 255 ? 'longer than 255 characters' : undefined;
    },
    find: (stores, keys) => lookUp(stores, new Map(keys.map((text) => [text, split(text)]))),
    reread: (stores, items) => lookUp(stores, new Map(items.map((item) => [item.token, partsOfItem(item)]))),
  };
}
