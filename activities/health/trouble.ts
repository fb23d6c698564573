/** The reasons why all may not be well. Each reader puts them in its own words. */
import { scheduleId, type Destination, type Situacao } from '../../workflows/contract';
import type { Discrepancy } from '../ledger/tables';
import type { Timestamp } from '../platform/time';

/** The situações in which an item can stay too long. */
export type StuckSituacao = (typeof Situacao)['sending' | 'suspended' | 'awaitingCallback'];

/** `detail` holds another system's words, which may quote a record. Alerts and metrics leave it out. */
export type Trouble =
  | { kind: 'ledger down' }
  | { kind: 'temporal down' }
  /** No running worker has these roles for these services. */
  | { kind: 'no worker'; roles: string[]; services: string[] }
  | { kind: 'paused'; destination: Destination }
  | { kind: 'capture paused'; service: string }
  | { kind: 'capture failed'; service: string; detail: string }
  | { kind: 'capture stalled'; service: string; since: Timestamp; detail?: string }
  | { kind: 'no capture yet'; service: string }
  | { kind: 'callbacks not understood'; destination: 'protheus'; count: number }
  /** Posted records that Protheus lacks, or that LINX has changed or lost since. */
  | { kind: 'discrepancies'; service: string; count: number; byKind: Partial<Record<Discrepancy['kind'], number>> }
  | { kind: 'errors'; service: string; count: number }
  /** Items that got no verdict, and are being tried again by themselves. */
  | { kind: 'unanswered'; service: string; destination: Destination; count: number }
  | { kind: 'backlog'; service: string; destination: Destination; count: number; since: Timestamp }
  | { kind: 'stuck'; service: string; situacao: StuckSituacao; count: number; since: Timestamp }
  | { kind: 'follow-ups failing'; service: string; count: number; token: string }
  | { kind: 'report not mailed'; service: string };

/** Every kind, the gravest first. The type makes the compiler ask for a new one here. */
// prettier-ignore
export const TROUBLE_KINDS = Object.keys({
  'ledger down': 0, 'temporal down': 0, 'no worker': 0, paused: 0, 'capture paused': 0, 'capture stalled': 0,
  'capture failed': 0, unanswered: 0, backlog: 0, 'callbacks not understood': 0, discrepancies: 0, errors: 0, stuck: 0,
  'follow-ups failing': 0, 'report not mailed': 0, 'no capture yet': 0,
} satisfies Record<Trouble['kind'], 0>) as Trouble['kind'][];

/** A trouble that names no service and no destination affects them all. */
export function affects(trouble: Trouble, { name, destination }: { name: string; destination: Destination }): boolean {
  if ('service' in trouble) return trouble.service === name;
  if ('services' in trouble) return trouble.services.includes(name);
  return !('destination' in trouble) || trouble.destination === destination;
}

/** Whether a trouble of its service keeps an item from being sent. */
export function stopsDelivery(trouble: Trouble, destination: Destination): boolean {
  if (trouble.kind === 'no worker') return trouble.roles.includes(destination);
  return trouble.kind === 'temporal down' || trouble.kind === 'paused';
}

/** The same for as long as the trouble lasts, while its counts and its symptoms change. It tells news from a repeat. */
export function topicOf(trouble: Trouble): string {
  switch (trouble.kind) {
    case 'unanswered':
    case 'backlog':
      return `outage/${trouble.destination}`;
    case 'paused':
      return `paused/${trouble.destination}`;
    case 'capture failed':
    case 'capture stalled':
      return `capture/${trouble.service}`;
    default:
      return 'service' in trouble ? `${trouble.kind}/${trouble.service}` : trouble.kind;
  }
}

/** The one command that settles a trouble or, where none can, that shows what to mend. */
export function commandFor(trouble: Trouble): string {
  switch (trouble.kind) {
    case 'ledger down':
    case 'temporal down':
    case 'capture failed':
    case 'capture stalled':
    case 'backlog':
      return 'wosk doctor';
    case 'no worker':
      return `wosk worker --roles ${trouble.roles.join(',')}`;
    case 'paused':
      return `wosk resume ${trouble.destination}`;
    case 'capture paused':
      return `temporal schedule toggle --schedule-id ${scheduleId('capture', trouble.service)} --unpause`;
    case 'no capture yet':
      return `wosk capture ${trouble.service}`;
    case 'callbacks not understood':
      return 'wosk doctor';
    case 'discrepancies':
      return 'wosk dismiss ITEM --reason TEXT';
    case 'errors':
      return `wosk queue list --service ${trouble.service} --situacao error`;
    case 'unanswered':
      return `wosk queue list --service ${trouble.service} --cause unreachable`;
    case 'stuck':
      return `wosk queue list --service ${trouble.service} --situacao ${trouble.situacao}`;
    case 'follow-ups failing':
      return `wosk queue show ${trouble.token}`;
    case 'report not mailed':
      return `wosk report ${trouble.service}`;
  }
}
