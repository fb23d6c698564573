import { channel } from 'node:diagnostics_channel';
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

type Step = 'enqueued' | 'claimed' | 'answered' | 'recorded' | 'callback stored';

const steps = channel('wosk:step');

/** Announces a moment at which a crash would matter. The fault campaign listens, and kills the process there. */
export function announce(step: Step, service: string, token?: string): void {
  if (steps.hasSubscribers) steps.publish({ step, service, token });
}
