import type { SourceRecord } from '../ledger/records';
import type { Item } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import type { Timestamp } from '../platform/time';
import type { Stores } from './stores';

export interface Page {
  /** Rows read, counting those that the ledger was seen to have already. */
  read: number;
  records: SourceRecord[];
  /** Where to go on from once the records are safely enqueued. */
  position: object;
  /** Tells LINX that they are. */
  acknowledge?(): Promise<void>;
}

/** The tables and views that something reads in LINX, with their columns. */
export type Needs = Record<string, readonly string[]>;

/** `flagged`: LINX says that someone has captured it. */
export type ListedRecord = SourceRecord & { flagged?: boolean };

/** Where one service's records come from. `stampedTable` and `flaggedView` each make one. It only reads. */
export interface Source {
  keyColumns: readonly string[];
  needs(settings: Settings): Needs;

  /** Automatic capture, from a position that an earlier page gave (`{}` at first). */
  pages(stores: Stores, position: object, startDate: Timestamp | null): AsyncGenerator<Page>;
  /** The position that reads again from a time, where capture goes by time. */
  positionAt?(since: Timestamp): object;
  /** Every record since a time, whatever the ledger has. */
  all(stores: Stores, since: Timestamp | null): AsyncGenerator<ListedRecord[]>;

  /** Why a typed key cannot be one of this source, if it cannot. */
  keyProblem(key: string): string | undefined;
  /** The records that each typed key names. A key that names none is left out. */
  find(stores: Stores, keys: readonly string[]): Promise<Map<string, SourceRecord[]>>;
  /** What LINX holds now for each item, by token. An item that LINX no longer has is left out. */
  reread(stores: Stores, items: readonly Pick<Item, 'token' | 'partes'>[]): Promise<Map<string, SourceRecord[]>>;
}

/** A source that has yet to be given to a service. `R` is the type of a record's content. */
export interface SourceDefinition<R> {
  /** How many of the key's first parts are the filial, the document's number and its série. */
  numberParts?: 2 | 3;
  /** What the site's statements call the key's parts. Without it, their columns' names. */
  parameters?: readonly string[];
  open(service: string): Source;
  parse(content: string): R;
  /** Why a record cannot be sent, whatever its service would make of it. */
  problem(record: R): string | undefined;
}
