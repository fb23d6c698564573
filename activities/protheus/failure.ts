import type { Verdict } from '../../workflows/contract';
import type { Failure } from '../delivery/hold-rules';
import { digestOf } from '../ledger/records';
import type { Exchange } from '../platform/http';

/** A refusal with one of these may be about the address or the server, and then every record gets the same one. */
const SUSPECT_STATUSES = [403, 404, 405, 500];

/** What a POST says against Protheus, or against its branch. Nothing, if it brought a verdict on its own record. */
export function failureOf(exchange: Exchange, verdict: Verdict): Failure | undefined {
  if (!('cause' in verdict)) return undefined;
  if (exchange.kind === 'unsent') {
    return { kind: exchange.loginRefused ? 'login refused' : 'not run', reason: exchange.reason, general: true };
  }
  if (exchange.kind === 'lost') return { kind: 'no verdict', reason: exchange.reason };

  const { status } = exchange;
  if (verdict.cause === 'unreachable') {
    return { kind: status === 401 ? 'login refused' : 'not run', reason: `HTTP ${status}` };
  }
  if (verdict.cause === 'outcome unknown') return { kind: 'no verdict', reason: `HTTP ${status}, sem veredito` };
  if (!SUSPECT_STATUSES.includes(status)) return undefined;
  return { kind: 'no verdict', reason: `HTTP ${status}, a mesma recusa para todos`, words: digestOf(verdict.message) };
}
