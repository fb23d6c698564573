import type { Destination } from '../../workflows/contract';
import type { SourceRecord } from '../ledger/records';
import type { Item } from '../ledger/tables';
import type { Source } from './source';
import type { Stores } from './stores';

/** Enqueue what `changed`; enqueue `always`; or `force` even a record that Protheus may have. */
export type EnqueueMode = 'changed' | 'always' | 'force';

/** Limits `force` to the items that pass, as they stand once they are locked. */
export type MayForce = (item: Pick<Item, 'token' | 'situacao' | 'cause'>) => boolean;

export interface Enqueued {
  token: string;
  chave: string;
  /** `protected`: a record that Protheus has or may have, left as it was. */
  outcome: 'enqueued' | 'unchanged' | 'protected';
}

/** The body to send, or what is wrong with the record. */
export type Mapped = { body: object } | { problem: string };

/** What a clerk knows a sale by. Each is NULL where LINX does not give it. */
export interface Sale {
  /** `YYYY-MM-DD` of issue. */
  day: string | null;
  /** Decimal text, with the centavos. */
  amount: string | null;
  customer: string | null;
  nfceKey: string | null;
}

export const RECORD_NOUN = { one: 'registro', many: 'registros' };

/** What capture, reports and commands need of any service. `defineIlliService` and `defineProtheusService` build one. */
export interface Service extends Source {
  name: string;
  destination: Destination;
  /** Where its records are posted, under the destination's URL. */
  resource: string;
  /** What people call its records, in Portuguese. */
  noun: { one: string; many: string };

  /** Stores the records and marks them due. Gives one result for each, in order. */
  enqueue(
    stores: Stores,
    records: readonly SourceRecord[],
    mode: EnqueueMode,
    mayForce?: MayForce,
  ): Promise<Enqueued[]>;
  map(content: string): Mapped;
  /** Where a record is a sale. */
  sale?(content: string): Sale;
  /** The service's own columns in the failure report. */
  reportColumns(item: Pick<Item, 'partes' | 'conteudo'>): Record<string, string>;
}
