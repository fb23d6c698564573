import { createHash } from 'node:crypto';
import type { Context } from '../context';
import type { Item } from '../ledger/tables';
import type { Parts } from '../linx/by-keys';
import type { Settings } from '../settings';
import type { Timestamp } from '../time';

export const DESTINATIONS = ['illi', 'protheus'] as const;
export type Destination = (typeof DESTINATIONS)[number];

/** One record as read from LINX. */
export interface SourceRecord {
  parts: Parts;
  stamp: string | null;
  /** JSON, stored as `conteudo`. */
  content: string;
  digest: string;
  /** What an operator may search for, beside the key. */
  terms: string[];
}

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('base64');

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
  pages(context: Context, position: object, startDate: Timestamp | null): AsyncGenerator<Page>;
  /** The position that reads again from a time, where capture goes by time. */
  positionAt?(since: Timestamp): object;
  /** Every record since a time that the ledger lacks or holds an old version of. Reads only. */
  missed(context: Context, since: Timestamp | null): AsyncGenerator<SourceRecord[]>;

  /** Why a typed key cannot be one of this service, if it cannot. */
  keyProblem(key: string): string | undefined;
  /** The records that each typed key names. A key that names none is left out. */
  find(context: Context, keys: readonly string[]): Promise<Map<string, SourceRecord[]>>;
  /** What LINX holds now for each item, by token. An item that LINX no longer has is left out. */
  reread(context: Context, items: readonly Pick<Item, 'token' | 'partes'>[]): Promise<Map<string, SourceRecord[]>>;
  /** Stores the records and marks them due. Gives one result for each, in order. */
  enqueue(context: Context, records: readonly SourceRecord[], mode: EnqueueMode): Promise<Enqueued[]>;

  map(content: string): Mapped;
  /** The service's own columns in the failure report. */
  reportColumns(item: Pick<Item, 'partes' | 'conteudo'>): Record<string, string>;
}
