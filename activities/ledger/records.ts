import { createHash } from 'node:crypto';
import type { Parts } from '../platform/keys';

/** One record as read from LINX, in the form in which the ledger takes it. */
export interface SourceRecord {
  parts: Parts;
  stamp: string | null;
  /** JSON, stored as `conteudo`. */
  content: string;
  digest: string;
  /** What an operator may search for, beside the key. */
  terms: string[];
  /** An identity that outlives a correction of the key, where the record has one. */
  fiscalKey?: string | null;
}

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('base64');
