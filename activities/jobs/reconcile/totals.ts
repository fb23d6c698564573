import Big from 'big.js';
import type { Sale } from '../../capture/service';
import { money } from '../../platform/money';
import type { DayTotals, Tally } from './result';

export type Side = 'linx' | 'ledger' | 'protheus' | 'lacking';

const none = (): Tally => ({ count: 0, total: '0.00' });

export function plus(a: Tally, b: Tally): Tally {
  return { count: a.count + b.count, total: money(new Big(a.total).plus(b.total)) };
}

/** Counts and sums by branch and day. It grows with those, and not with the records. */
export class Totals {
  private readonly days = new Map<string, DayTotals>();

  add(side: Side, branch: string, sale: Pick<Sale, 'day' | 'amount'>): void {
    const day = sale.day ?? '';
    const key = `${day.padEnd(10)} ${branch.toUpperCase()}`;
    const row = this.days.get(key) ?? { branch, day, linx: none(), ledger: none(), protheus: none(), lacking: none() };
    this.days.set(key, row);
    row[side] = plus(row[side], { count: 1, total: sale.amount ?? '0' });
  }

  /** By day, then by branch. */
  rows(): DayTotals[] {
    return [...this.days].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row);
  }
}
