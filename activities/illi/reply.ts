import { Situacao, type Verdict } from '../../workflows/contract';
import type { Exchange } from '../platform/http';
import { fieldText, isObject, parseJson } from '../platform/json';
import type { Redact } from '../platform/secrets';
import { cut } from '../platform/text';

const NO_JSON = 'JSON: NÃO HOUVE RESPOSTA';
const NOT_RECOGNISED = 'JSON: RETORNO NÃO RECONHECIDO';

const failure = (cause: 'unreachable' | 'rejected', message: string): Verdict => ({
  situacao: Situacao.error,
  cause,
  message,
});

/** PHP's `empty()`, which ILLI's clients have always used, and the text "false". */
function isEmpty(value: unknown): boolean {
  if (typeof value === 'string') return ['', '0', 'false'].includes(value.toLowerCase());
  return typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value;
}

/** Any other error status is about our access or about the server, whatever its body says. */
const mayRefuseRecord = (status: number): boolean =>
  status >= 400 && status < 500 && ![401, 403, 407, 408, 429].includes(status);

/** Judges the reply as it came. `redact` touches only what the verdict quotes, and before it is cut. */
export function judgeIlli(exchange: Exchange, redact: Redact): Verdict {
  if (exchange.kind !== 'reply') return failure('unreachable', `${NO_JSON} (${exchange.reason})`);
  const { status, text } = exchange;
  const excerpt = () => cut(redact(text), 200);
  const json = parseJson(text);
  const body = isObject(json) ? json : {};
  const ok = status >= 200 && status < 300;
  const refuses = 'success' in body && isEmpty(body.success) && mayRefuseRecord(status);

  if (json === undefined || (!ok && !refuses)) {
    return failure('unreachable', `${NO_JSON} (HTTP ${status}) ${excerpt()}`.trim());
  }
  const message = redact(fieldText(body.message));
  if (!isEmpty(body.success)) return { situacao: Situacao.success, message: message || 'OK' };
  return failure('rejected', message || `${NOT_RECOGNISED} ${excerpt()}`);
}
