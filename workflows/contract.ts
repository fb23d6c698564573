/** What workflows, activities, commands and operators agree on. Stored histories and ledgers depend on these names. */
import { defineSearchAttributeKey } from '@temporalio/common';

export const Situacao = { pending: 0, sending: 1, success: 2, suspended: 3, error: 4, awaitingCallback: 5 } as const;
export type Situacao = (typeof Situacao)[keyof typeof Situacao];

/** Errors that can mend themselves, so the cupom's workflow stays open. */
export const OPEN_CAUSES = ['unreachable', 'incomplete', 'outcome unknown'] as const;
/** Errors that stand until the source changes or an operator retries. */
export const FINAL_CAUSES = ['rejected', 'invalid', 'cycle', 'duplicate'] as const;
export type FinalCause = (typeof FINAL_CAUSES)[number];
export type Cause = (typeof OPEN_CAUSES)[number] | FinalCause;

/** The states in which an item is still on its way. `stateOf` reads one from a ledger row. */
export type OpenState =
  | 'pending'
  | 'lines missing'
  | 'cliente missing'
  | 'origin missing'
  | 'dependency missing'
  | 'sending'
  | 'unreachable'
  | 'awaiting callback'
  | 'outcome unknown';

export const DESTINATIONS = ['illi', 'protheus'] as const;
export type Destination = (typeof DESTINATIONS)[number];

export const CUPOM_SERVICE = 'ProtheusCupomFiscal';

export const TaskQueue = {
  /** Every workflow but a cupom's. Their activities run on the queues of their service. */
  main: 'wosk',
  protheus: 'wosk-protheus',
  capture: (service: string) => `wosk-capture-${service}`,
  illi: (service: string) => `wosk-illi-${service}`,
};

export const WorkflowId = {
  cupom: (label: string, token: string) => `cupom/${label}/${token}`,
  illi: (service: string) => `illi/${service}`,
  manualCapture: (service: string) => `capture/${service}/manual`,
};

export type Job = 'capture' | 'recheck' | 'report' | 'reconcile' | 'purge';

/** The id of a job's Schedule. Temporal adds the time to it to name each run. */
export const scheduleId = (job: Job, service: string): string => `${job}/${service}`;

export const Signal = {
  /** "Read the ledger and LINX again now." It carries nothing, so a lost or repeated one does no harm. */
  recheck: 'recheck',
  /** An operator's word to send a suspended or incomplete cupom as it is. */
  release: 'release',
} as const;

export const Attribute = {
  service: defineSearchAttributeKey('WoskService', 'KEYWORD'),
  situacao: defineSearchAttributeKey('WoskSituacao', 'INT'),
  branch: defineSearchAttributeKey('WoskBranch', 'KEYWORD'),
  document: defineSearchAttributeKey('WoskDocument', 'KEYWORD'),
  cause: defineSearchAttributeKey('WoskCause', 'KEYWORD'),
};

/** An activity that is silent for this long has lost its worker. */
export const HEARTBEAT_TIMEOUT_MS = 10_000;
/** An activity with more to do returns after this long, and is called again. */
export const ACTIVITY_BUDGET_MS = 300_000;

export interface ServiceInput {
  service: string;
}

export interface CupomInput {
  token: string;
}

/** How one request ended. */
export type Verdict =
  /** `alreadyHad`: Protheus answered that it has the record from before, so this request booked nothing. */
  | { situacao: typeof Situacao.success; message: string; alreadyHad?: true }
  | { situacao: typeof Situacao.error; cause: Cause; message: string }
  | { situacao: typeof Situacao.awaitingCallback; message: string; zbFilial: string; zbId: string };

/** A POST and its verdict, without the bodies. */
export interface Posted {
  attempt: string;
  startedAt: string;
  durationMs: number;
  status: number | null;
  verdict: Verdict;
}

export interface CupomWait {
  kind: 'waiting';
  situacao: Situacao;
  cause?: Cause;
  /** What it waits for, since when, and what happens next: in Portuguese, free of personal data. */
  summary: string;
  since: string;
  next: string;
  timeoutMs: number;
}

/** Where a cupom stands, as its workflow sees it. */
export type CupomStep =
  | { kind: 'ready' }
  | CupomWait
  | { kind: 'unrecorded'; posted: Posted }
  | { kind: 'delivered' }
  | { kind: 'failed'; cause: Cause; message: string };

export interface CaptureCounts {
  read: number;
  enqueued: number;
  unchanged: number;
  /** The cycle reached its cap. The next one goes on from there. */
  more: boolean;
}

export interface DrainResult {
  delivered: number;
  failed: number;
  state: 'working' | 'idle' | 'paused' | 'down';
  /** How long to wait for a signal before draining again. */
  waitMs: number;
}
