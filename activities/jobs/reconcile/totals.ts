import Big from 'big.js';
import type { Row } from '../../linx/linx';
import { decimalText } from '../../services/protheus-cupom-fiscal/rules/numbers';
import type { DayTotals, Tally } from './result';

export type Side = 'linx' | 'ledger' | 'protheus' | 'lacking';

/** A cupom's day of issue and amount. */
export interface Sale {
  day: string;
  total: string | null;
}

/** At least the centavos, and no digit dropped. */
const money = (value: Big): string => (value.round(2).eq(value) ? value.toFixed(2) : value.toFixed());

export function saleOf(header: Row | undefined): Sale {
  const day = /^(\d{4})-?(\d\d)-?(\d\d)/.exec(header?.LQ_EMISSAO ?? '');
  const total = header && decimalText(header.LQ_VLRTOT);
  return { day: day?.slice(1).join('-') ?? '', total: total ? money(new Big(total)) : null };
}

const none = (): Tally => ({ count: 0, total: '0.00' });

export function plus(a: Tally, b: Tally): Tally {
  return { count: a.count + b.count, total: money(new Big(a.total).plus(b.total)) };
}

/** Counts and sums by branch and day. It grows with those, and not with the cupons. */
export class Totals {
  private readonly days = new Map<string, DayTotals>();

  add(branch: string, { day, total }: Sale, sides: Partial<Record<Side, boolean>>): void {
    const key = `${day.padEnd(10)} ${branch.toUpperCase()}`;
    const row = this.days.get(key) ?? { branch, day, linx: none(), ledger: none(), protheus: none(), lacking: none() };
    this.days.set(key, row);
    for (const side of Object.keys(sides) as Side[]) {
      if (sides[side]) row[side] = plus(row[side], { count: 1, total: total ?? '0' });
    }
  }

  /** By day, then by branch. */
  rows(): DayTotals[] {
    return [...this.days].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  }
}
