import type { Row } from '../../linx/linx';
import type { Settings } from '../../platform/settings';
import type { Needs } from '../source';
import type { FromSettings, LinxReader, View } from '../views';

/** Something that each header has, and that is not simply the rows of a view under the header's key. */
export interface Attachment<T> {
  needs(settings: Settings): Needs;
  /** Reads it for a page of headers at once. */
  lookUp(reader: LinxReader, headers: readonly Row[]): Promise<(header: Row) => T>;
}

export type Lines = Record<string, View | Attachment<unknown>>;

/** One record of a flagged view: its header, and its lines under the names that the definition gave them. */
export type Flagged<L extends Lines = Record<never, never>> = {
  header: Row;
  /** Headers that differ from the first and have the same key. */
  otherHeaders?: Row[];
} & { [Name in keyof L]: L[Name] extends Attachment<infer T> ? T : Row[] };

/** A view of headers, each with a flag that is 0 until it has been captured. Its key has five parts at most. */
export interface FlaggedViewOptions<L extends Lines = Lines> extends View {
  flag: string;
  /** Sets the flag of one record, or is `none`. Without it the view is updated by key. */
  flagStatement?: FromSettings<string | undefined>;
  /** What that statement calls the key's parts. Without it, their columns' names. */
  parameters?: readonly string[];
  /** The column with the day of issue, which a start date applies to. */
  issued?: string;
  /** How many of the key's first parts are the filial, the document's number and its série. Temporal is shown them. */
  numberParts?: 2 | 3;
  /** An identity that stays the same when the rest of the key is corrected. */
  fiscalKey?(header: Row): string | null;
  /** Columns that the search finds a record by. */
  searched?: readonly string[];
  /** Each view's key has the same parts as the header's. */
  lines?: L;
}
