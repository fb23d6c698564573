import type { Mapped, Sale, Service } from '../capture/service';
import type { Needs, SourceDefinition } from '../capture/source';
import type { Stores } from '../capture/stores';
import type { FromSettings, View } from '../capture/views';
import type { Item } from '../ledger/tables';
import type { Settings } from '../platform/settings';

/** Something that a record still lacks, or has too much of. */
export interface Shortfall {
  /** The name of the rule that found it. */
  rule: string;
  /** In Portuguese, and free of personal data. */
  text: string;
}

/** The record that another one waits for. */
export interface Blocker {
  type: Exclude<Item['blocker_type'], 'linhas' | null>;
  key: string;
  /** In Portuguese. */
  message: string;
  /** Its `document` and its token, where this ledger may deliver it. Its success then ends the wait at once. */
  document?: string;
  token?: string;
}

/** Something that a record needs, and that this site has no view to look up. */
export interface Unchecked {
  blocker: Blocker;
  /** Whether a refusal says that Protheus lacks it. */
  isMissingBy(refusal: string): boolean;
}

/** The codes of a record that a message may quote. Temporal is shown the `harmless` ones, and never the `personal`. */
export type Codes = Record<'harmless' | 'personal', readonly (string | null | undefined)[]>;

/** Records that must be delivered first. `inView` and `deliveredBy` each make one. */
export interface Dependency<R> {
  needs?(settings: Settings): Needs;
  /** Looks up a batch of records at once. Gives the function that names each one's first blocker. */
  lookUp(stores: Stores, records: readonly R[]): Promise<(record: R) => Blocker | undefined>;
  unchecked?(record: R, settings: Settings): Unchecked[];
}

/** All that is particular to a service that takes LINX records to Protheus. `R` is a record as its source reads it. */
export interface ProtheusDefinition<R = unknown> {
  name: string;
  /** The path under `PROTHEUS_URL`. It also begins the ids of the service's workflows. */
  resource: string;
  source: SourceDefinition<R>;
  /** The record's filial, which goes in the `tenantId` header. */
  tenant(record: R): string | null | undefined;
  /** Pure. Gives the body for Protheus, or says in Portuguese what is wrong with the record. */
  map(record: R): Mapped;

  /** Pure. What is still short. The record is not sent until nothing is. */
  complete?(record: R, settings: Settings): Shortfall[];
  /** Pure. Such a record is never sent, even on an operator's `release`. */
  isEmpty?(record: R): boolean;
  /** Pure. The fields that Protheus may have of this record, and that this site has no view to read. */
  unreadFields?(record: R, settings: Settings): readonly string[];
  waitsFor?: readonly Dependency<R>[];
  /** A view that lists what Protheus has, by the same key parts as the source. */
  alreadyThere?: View;
  /** LINX statements to run after each success, by name. One that is not set is recorded as done. */
  followUps?: Record<string, FromSettings<string | undefined>>;

  noun?: Service['noun'];
  /** The words by which Protheus calls the record when it says "já cadastrado". By default its noun, or `registro`. */
  subjects?(settings: Settings): readonly string[];
  /** Pure. The day and the amount, which the ledger keeps for good. */
  sale?(record: R): Sale;
  /** Fields of the body that may change after delivery without being a discrepancy. */
  notCompared?: readonly string[];
  /** Pure. Without it, the Temporal Web UI shows no number of a message. */
  codes?(record: R): Codes;
  workflowType?: 'cupomDelivery';
}
