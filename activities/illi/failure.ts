import type { Verdict } from '../../workflows/contract';
import type { Failure } from '../delivery/hold-rules';
import type { Exchange } from '../platform/http';

/** What a request says against ILLI. Nothing, if it brought a verdict on its own record. */
export function failureOf(exchange: Exchange, verdict: Verdict): Failure | undefined {
  if (!('cause' in verdict) || verdict.cause !== 'unreachable') return undefined;
  if (exchange.kind === 'unsent') return { kind: 'not run', reason: exchange.reason, general: true };
  if (exchange.kind === 'lost') return { kind: 'no verdict', reason: exchange.reason };
  return { kind: [429, 503].includes(exchange.status) ? 'not run' : 'no verdict', reason: `HTTP ${exchange.status}` };
}
