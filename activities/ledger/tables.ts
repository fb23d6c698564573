import type { Generated, Kysely } from 'kysely';
import type { Cause, Situacao, Wait } from '../../workflows/contract';
import type { Timestamp } from '../platform/time';

/** One record of one service. The Portuguese columns are the ones that the specifications name. */
export interface Item {
  token: string;
  acao: string;
  chave: string;
  /** The key's parts as a JSON array: a part may hold a hyphen, so `chave` cannot be split. */
  partes: string;
  situacao: Situacao;
  cause: Cause | null;
  mensagem: string | null;
  /** The last reply, and the milliseconds that it took. */
  retorno: string | null;
  tempo: number | null;
  /** What was read from LINX, as JSON. NULL once purged. */
  conteudo: string | null;
  data_adicionado: Timestamp;
  data: Timestamp;
  /** Key, name and document, folded, for the operator's search. */
  search: string;

  /** The source's `DATA_PARA_TRANSFERENCIA` and a hash of the content. They tell a change from a repeat. */
  stamp: string | null;
  digest: string;
  /** Rises each time the item is enqueued. */
  version: number;
  /** The last claim. It ends at `expires_at`, as does the wait for a callback. */
  attempt: string | null;
  expires_at: Timestamp | null;
  /** Requests in a row that got no verdict. */
  failures: number;
  /** When it may next have a turn to be sent. NULL while it waits for something else, or for nothing. */
  due_at: Timestamp | null;
  /** ILLI: the oldest version that was sent without a verdict, and so may yet land over a newer one. */
  doubt: number | null;

  /** When an operator said that this error will never be sent. Enqueueing the item again clears it. */
  dismissed_at: Timestamp | null;

  /** Records for Protheus only, from here on. */

  /** When to tell its workflow of a change that the workflow did not make. It is written with that change. */
  wake_at: Timestamp | null;
  /** The signal that its workflow is sent at `wake_at` or `due_at`. NULL is `recheck`. */
  wake_signal: Wait | null;
  /** The day of issue (`YYYY-MM-DD`) and the amount (decimal text) in `conteudo`. */
  day: string | null;
  amount: string | null;
  /** The receipt: the day, the amount and a hash of the body that Protheus was given. The purge keeps it. */
  sent_day: string | null;
  sent_amount: string | null;
  sent_digest: string | null;
  branch: string | null;
  document: string | null;
  /** `LQ_KEYNFCE`. Only one row holds each; the others have `duplicate_of`. */
  fiscal_key: string | null;
  duplicate_of: string | null;
  /** What it waits for. `registro` is a record of another service or view. */
  blocker_type: 'cliente' | 'cupom' | 'registro' | 'linhas' | null;
  blocker_key: string | null;
  blocker_document: string | null;
  blocker_token: string | null;
  /** 1 after an operator's `release` or `--force`. */
  released: number;
  forced: number;
}

/** Append-only, but for the purge of old bodies. */
export interface AttemptTable {
  id: Generated<number>;
  token: string;
  attempt: string;
  /** `expiry` stands for a POST whose sender never reported back. */
  kind: 'post' | 'callback' | 'expiry';
  started_at: Timestamp;
  duration_ms: number | null;
  request: string | null;
  status: number | null;
  reply: string | null;
  situacao: Situacao;
  cause: Cause | null;
  message: string;
  zb_filial: string | null;
  zb_id: string | null;
}

export interface Monitor {
  acao: string;
  situacao: 'parado' | 'executando' | 'concluido' | 'problema';
  mensagem: string | null;
  /** Where capture goes on from, as JSON that only its service reads. */
  position: string;
  /** LINX wall-clock time. Nothing older is captured, unless by key. */
  start_date: Timestamp | null;
  data: Timestamp;
  /** The end of the last cycle that had no problem. */
  finished_at: Timestamp | null;
}

export interface CallbackTable {
  id: Generated<number>;
  zb_filial: string;
  zb_id: string;
  body: string | null;
  received_at: Timestamp;
  /** NULL until it is matched to a cupom. */
  token: string | null;
}

export interface FollowUp {
  token: string;
  name: string;
  /** Since when it has been due. NULL once done. */
  due_at: Timestamp | null;
  failures: number;
  message: string | null;
}

/** A way in which a posted record no longer agrees with LINX or with Protheus. */
export interface Discrepancy {
  token: string;
  kind: 'changed' | 'left LINX' | 'not in Protheus';
  acao: string;
  /** What differs, in Portuguese. It names fields and amounts, and holds no personal data. */
  detail: string;
  /** Of LINX's version of a changed record. A dismissal covers that version and no later one. */
  digest: string;
  found_at: Timestamp;
  dismissed_at: Timestamp | null;
}

/** An operator's word that a gap in a série's numbers, or a shop's day without sales, is no loss. */
export interface DismissalTable {
  id: Generated<number>;
  kind: 'gap' | 'silent';
  branch: string;
  day: string;
  /** Of a gap only. */
  serie: string | null;
  first_number: number | null;
  last_number: number | null;
  reason: string;
}

export interface AuditTable {
  id: Generated<number>;
  at: Timestamp;
  actor: string;
  action: string;
  acao: string | null;
  token: string | null;
  detail: string | null;
}

export interface Tables {
  wosk_queue: Item;
  wosk_attempt: AttemptTable;
  wosk_monitor: Monitor;
  wosk_callback: CallbackTable;
  wosk_follow_up: FollowUp;
  wosk_discrepancy: Discrepancy;
  wosk_dismissal: DismissalTable;
  /** Each day's last closing, as JSON, which the panel shows while it checks a large period again. */
  wosk_closing_day: { day: string; summary: string };
  wosk_audit: AuditTable;
  wosk_state: { name: string; value: string };
}

export type Engine = 'sqlite' | 'mysql';
export type LedgerDb = Kysely<Tables>;
