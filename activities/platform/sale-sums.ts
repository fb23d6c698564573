/** The sums by which two databases can tell that they hold the same sales, without sending the sales. */
import { sql, type RawBuilder } from 'kysely';

export interface SaleSums {
  count: number;
  /** How many of them have an amount that went into the sums. */
  summed: number;
  /** Their total, in millionths of a real, so that every engine adds whole numbers. */
  millionths: number;
  /** Weighs each amount by its sale's number. It changes where two differences cancel out in the total. */
  checksum: number;
}

export const MILLION = 1_000_000;
/** A larger amount is a typing error, such as a bar code, and could overflow a sum. It is left out of `summed`. */
export const LARGEST_AMOUNT = 10_000_000;

/** The select list of `SaleSums`, over rows with the integer columns `number` and `millionths`. */
export const SALE_SUMS: RawBuilder<unknown> = sql`count(*) as sales, count(millionths) as summed,
  sum(millionths) as millionths, sum((coalesce(number, 0) % 1009 + 1) * (millionths % 1000003 + 1)) as checksum`;

/** Drivers give a sum as a number, as text, or as NULL. */
export function readSaleSums(row: Record<string, unknown>): SaleSums {
  const { sales, summed, millionths, checksum } = row;
  return { count: Number(sales), summed: Number(summed), millionths: Number(millionths), checksum: Number(checksum) };
}

export function addSaleSums(all: readonly SaleSums[]): SaleSums {
  const sum = (field: keyof SaleSums) => all.reduce((total, sums) => total + sums[field], 0);
  return { count: sum('count'), summed: sum('summed'), millionths: sum('millionths'), checksum: sum('checksum') };
}
