import { Situacao, type Verdict } from '../../workflows/contract';
import { fieldText, isObject, parseJson, type Exchange, type Redact } from '../platform/http';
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

/** Judges the reply as it came. `redact` touches only what the verdict quotes, and before it is cut. */
export function judgeIlli(exchange: Exchange, redact: Redact): Verdict {
  if (exchange.kind !== 'reply') return failure('unreachable', `${NO_JSON} (${exchange.reason})`);
  const { status, text } = exchange;
  const excerpt = () => cut(redact(text), 200);
  const json = parseJson(text);
  const body = isObject(json) ? json : {};
  const ok = status >= 200 && status < 300;
  // These statuses speak of us or of the server, not of the record, whatever their body says.
  const passing = [401, 403, 408, 429, 502, 503, 504].includes(status);
  const refuses = 'success' in body && isEmpty(body.success) && !passing;

  if (json === undefined || (!ok && !refuses)) {
    return failure('unreachable', `${NO_JSON} (HTTP ${status}) ${excerpt()}`.trim());
  }
  const message = redact(fieldText(body.message));
  if (!isEmpty(body.success)) return { situacao: Situacao.success, message: message || 'OK' };
  return failure('rejected', message || `${NOT_RECOGNISED} ${excerpt()}`);
}
