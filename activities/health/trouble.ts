/** The reasons why all may not be well. Each reader puts them in its own words. */
import { scheduleId, type Destination, type Situacao } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Discrepancy } from '../ledger/tables';
import type { Timestamp } from '../platform/time';

/** The situações in which an item can stay too long. */
export type StuckSituacao = (typeof Situacao)['sending' | 'suspended' | 'awaitingCallback'];

/** Some records of one service. */
interface Records {
  service: string;
  noun: Service['noun'];
  count: number;
}

/** A destination that gives no verdicts. One record at a time goes to it as a trial, the next at `trialAt`. */
interface Held {
  destination: Destination;
  since: Timestamp;
  trialAt: Timestamp;
  loginRefused: boolean;
  detail: string;
}

/** `detail` holds another system's words, which may quote a record. Alerts and metrics leave it out. */
export type Trouble =
  | { kind: 'ledger down' }
  | { kind: 'temporal down' }
  /** No running worker has these roles for these services. */
  | { kind: 'no worker'; roles: string[]; services: string[] }
  /** The ledger has forgotten POSTs, as after a restore, so nothing is posted. */
  | { kind: 'ledger behind'; destination: 'protheus'; since: Timestamp }
  | { kind: 'paused'; destination: Destination }
  | ({ kind: 'held' } & Held)
  | ({ kind: 'branch held'; branches: string[] } & Held)
  | { kind: 'capture paused'; service: string }
  | { kind: 'capture stalled'; service: string; since: Timestamp; detail?: string }
  | { kind: 'capture failed' | 'flag refused'; service: string; detail: string }
  /** Requests that have been in flight for over a minute, as when a destination hangs and no timeout has come yet. */
  | ({ kind: 'slow'; destination: Destination } & Records)
  /** Items that got no verdict, and are being tried again by themselves. */
  | ({ kind: 'unanswered'; destination: Destination } & Records)
  | ({ kind: 'backlog'; destination: Destination; since: Timestamp } & Records)
  | { kind: 'callbacks not understood'; destination: 'protheus'; count: number }
  /** Protheus's view lists none of what was delivered. */
  | { kind: 'view not believed'; service: string }
  /** Posted records that Protheus lacks, or that LINX has changed or lost since. */
  | { kind: 'discrepancies'; service: string; count: number; byKind: Partial<Record<Discrepancy['kind'], number>> }
  /** Flagged in LINX by someone else, and neither in the ledger nor shown by Protheus. */
  | ({ kind: 'flagged' } & Records)
  | { kind: 'errors'; service: string; count: number }
  | ({ kind: 'stuck'; situacao: StuckSituacao; since: Timestamp } & Records)
  | { kind: 'follow-ups failing'; service: string; count: number; token: string }
  | { kind: 'report not mailed'; service: string }
  | { kind: 'no capture yet'; service: string };

/** Every kind, the gravest first. The type makes the compiler ask for a new one here. */
// prettier-ignore
export const TROUBLE_KINDS = Object.keys({
  'ledger down': 0, 'temporal down': 0, 'no worker': 0, 'ledger behind': 0, paused: 0, held: 0, 'branch held': 0,
  'capture paused': 0, 'capture stalled': 0, 'capture failed': 0, 'flag refused': 0, slow: 0, unanswered: 0,
  backlog: 0, 'callbacks not understood': 0, 'view not believed': 0, discrepancies: 0, flagged: 0, errors: 0,
  stuck: 0, 'follow-ups failing': 0, 'report not mailed': 0, 'no capture yet': 0,
} satisfies Record<Trouble['kind'], 0>) as Trouble['kind'][];

const CAUSES: Partial<Record<Trouble['kind'], Trouble['kind'][]>> = {
  'branch held': ['held'],
  'capture stalled': ['temporal down', 'no worker', 'capture paused'],
  'no capture yet': ['temporal down', 'no worker', 'capture paused'],
  'capture failed': ['capture paused'],
  'flag refused': ['capture paused'],
  slow: ['temporal down', 'no worker', 'held', 'branch held'],
  unanswered: ['held', 'branch held'],
  backlog: ['temporal down', 'no worker', 'ledger behind', 'paused', 'held', 'branch held'],
};

/** A symptom is not told while one of its causes is, as the cause says what to do. Without the ledger nothing shows. */
export const hides = (cause: Trouble['kind'], symptom: Trouble['kind']): boolean =>
  cause === 'ledger down' || (CAUSES[symptom]?.includes(cause) ?? false);

/** A trouble that names no service and no destination affects them all. */
export function affects(trouble: Trouble, { name, destination }: { name: string; destination: Destination }): boolean {
  if ('service' in trouble) return trouble.service === name;
  if ('services' in trouble) return trouble.services.includes(name);
  return !('destination' in trouble) || trouble.destination === destination;
}

/** Whether a trouble of its service keeps an item from being sent. */
export function stopsDelivery(trouble: Trouble, destination: Destination, branch: string | null): boolean {
  if (trouble.kind === 'no worker') return trouble.roles.includes(destination);
  if (trouble.kind === 'branch held') return trouble.branches.some((held) => held === branch);
  return ['temporal down', 'ledger behind', 'paused', 'held'].includes(trouble.kind);
}

/** The same for as long as the trouble lasts, while its counts change. It tells news from a repeat. */
export function topicOf(trouble: Trouble): string {
  // A capture that keeps failing becomes a stalled one.
  const kind = trouble.kind === 'capture stalled' ? 'capture failed' : trouble.kind;
  const subject = 'service' in trouble ? trouble.service : 'destination' in trouble ? trouble.destination : '';
  return `${kind}/${subject}`;
}

/** The one command that settles a trouble or, where none can, that shows what to mend. */
export function commandFor(trouble: Trouble): string {
  switch (trouble.kind) {
    case 'ledger down':
    case 'temporal down':
    case 'capture failed':
    case 'capture stalled':
    case 'flag refused':
    case 'slow':
    case 'backlog':
    case 'callbacks not understood':
      return 'wosk doctor';
    case 'ledger behind':
      return 'wosk settle-ledger';
    case 'no worker':
      return `wosk worker --roles ${trouble.roles.join(',')}`;
    case 'paused':
    case 'held':
    case 'branch held':
      return `wosk resume ${trouble.destination}`;
    case 'capture paused':
      return `temporal schedule toggle --schedule-id ${scheduleId('capture', trouble.service)} --unpause`;
    case 'no capture yet':
      return `wosk capture ${trouble.service}`;
    case 'view not believed':
      return `wosk reconcile ${trouble.service}`;
    case 'flagged':
      return `wosk takeover --service ${trouble.service} --since DATE`;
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
