import type { Ledger } from '../ledger/ledger';
import type { Linx } from '../linx/linx';
import type { Settings } from '../platform/settings';

/** The two databases, and the settings that say how to use them. */
export interface Stores {
  settings: Settings;
  ledger: Ledger;
  linx: Linx;
}
