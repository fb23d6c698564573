import type { Destination } from '../../workflows/contract';
import type { SourceRecord } from '../ledger/records';
import type { Stores } from './stores';
import type { Item } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import type { Timestamp } from '../platform/time';

export interface Page {
  /** Rows read, counting those that the ledger was seen to have already. */
  read: number;
  records: SourceRecord[];
  /** Where to go on from once the records are safely enqueued. */
  position: object;
  /** Tells LINX that they are. */
  acknowledge?(): Promise<void>;
}

/** Enqueue what `changed`; enqueue `always`; or `force` even a cupom that Protheus may have. */
export type EnqueueMode = 'changed' | 'always' | 'force';

export interface Enqueued {
  token: string;
  chave: string;
  /** `protected`: a cupom that Protheus has or may have, left as it was. */
  outcome: 'enqueued' | 'unchanged' | 'protected';
}

/** The body to send, or what is wrong with the record. */
export type Mapped = { body: object } | { problem: string };

/** What capture, the ledger, reports and commands need of a service. `defineIlliService` builds one. */
export interface Service {
  name: string;
  destination: Destination;
  /** Where its records are posted, under the destination's URL. */
  resource: string;
  keyColumns: readonly string[];
  /** The LINX tables and views that it reads, with their columns. */
  needs(settings: Settings): Record<string, readonly string[]>;

  /** Automatic capture, from a position that an earlier page gave (`{}` at first). Reads only. */
  pages(stores: Stores, position: object, startDate: Timestamp | null): AsyncGenerator<Page>;
  /** The position that reads again from a time, where capture goes by time. */
  positionAt?(since: Timestamp): object;
  /** Every record since a time that the ledger lacks or holds an old version of. Reads only. */
  missed(stores: Stores, since: Timestamp | null): AsyncGenerator<SourceRecord[]>;

  /** Why a typed key cannot be one of this service, if it cannot. */
  keyProblem(key: string): string | undefined;
  /** The records that each typed key names. A key that names none is left out. */
  find(stores: Stores, keys: readonly string[]): Promise<Map<string, SourceRecord[]>>;
  /** What LINX holds now for each item, by token. An item that LINX no longer has is left out. */
  reread(stores: Stores, items: readonly Pick<Item, 'token' | 'partes'>[]): Promise<Map<string, SourceRecord[]>>;
  /** Stores the records and marks them due. Gives one result for each, in order. */
  enqueue(stores: Stores, records: readonly SourceRecord[], mode: EnqueueMode): Promise<Enqueued[]>;

  map(content: string): Mapped;
  /** The service's own columns in the failure report. */
  reportColumns(item: Pick<Item, 'partes' | 'conteudo'>): Record<string, string>;
}
