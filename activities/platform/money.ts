import type Big from 'big.js';

/** Decimal text with at least the centavos, and no digit dropped. */
export const money = (value: Big): string => (value.round(2).eq(value) ? value.toFixed(2) : value.toFixed());
