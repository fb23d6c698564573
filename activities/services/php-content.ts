import Big from 'big.js';
import { toRow, type Row } from '../linx/linx';
import { isObject } from '../platform/json';

/** A field for which the specification gives one value, and a rule in docs/coming-from-php.md gives another. */
export interface Departure {
  rule: string;
  field: string;
  php: unknown;
  ours: unknown;
}

/** What the PHP libraries captured of one record. */
export interface PhpContent {
  /** In the form that the service's `map` takes. */
  content: string;
  /** The record's `DATA_PARA_TRANSFERENCIA` when PHP read it. */
  stamp: string | null;
  /** Fields that PHP passes on and that the service does not know. */
  unknownFields: string[];
  departures: Departure[];
}

/**
 * Reads the `conteudo` of one service's row in PHP's queue. `current` is the content that LINX gives now, if it has
 * the record: it supplies the columns that PHP does not read.
 */
export type PhpContentReader = (
  conteudo: Record<string, unknown>,
  current?: string,
) => PhpContent | { problem: string };

/** SQL Server's driver for PHP spells a `float` as `1.0000000000000001E-2`. */
const EXPONENT = /^-?\d\.\d+E[+-]?\d{1,2}$/;

function plain(value: unknown): unknown {
  if (typeof value === 'string') return EXPONENT.test(value) ? new Big(value).toFixed() : value;
  // `json_encode` writes a DateTime as an object, with microseconds.
  if (isObject(value) && typeof value.date === 'string') return value.date.slice(0, 23);
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

/** These columns of a row that PHP stored, as wosk would have read them from LINX. */
export function phpRow(stored: Record<string, unknown>, columns: readonly string[]): Row {
  const row: Record<string, unknown> = {};
  for (const column of columns) row[column] = plain(stored[column] ?? null);
  return toRow(row);
}

export const lacking = (column: string) => ({ problem: `conteudo sem ${column}` });
