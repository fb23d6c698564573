import type { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { Situacao } from '../workflows/contract';
import type { Ledger } from './ledger/ledger';
import type { Linx } from './linx/linx';
import type { Service } from './services/service';
import type { Settings } from './settings';

export interface Events {
  /** A request to a destination ended. */
  attempt: [{ service: string; situacao: Situacao; durationMs: number }];
}

/** What activities, commands and routes work with. */
export interface Context {
  settings: Settings;
  services: readonly Service[];
  ledger: Ledger;
  linx: Linx;
  log: Logger;
  events: EventEmitter<Events>;
}
