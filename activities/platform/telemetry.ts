import type { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { Situacao } from '../../workflows/contract';

export interface Events {
  /** A request to a destination ended. */
  attempt: [{ service: string; situacao: Situacao; durationMs: number }];
}

/** Where a process tells what it does: its log, and the events that feed its metrics. */
export interface Telemetry {
  log: Logger;
  events: EventEmitter<Events>;
}
