import { Situacao, type Cause, type Verdict } from '../../workflows/contract';
import { fieldText, isObject, parseJson, type Exchange } from '../platform/http';
import { cut } from '../platform/text';
import { isAlreadyRegistered, mentionsRegistered } from './already-registered';

export const NO_REPLY = 'JSON: NÃO HOUVE RESPOSTA';
const UNDECODABLE = 'JSON: NÃO FOI POSSÍVEL DECODIFICAR A RESPOSTA';
const AWAITING = 'Aguardando Processamento no Protheus';

/** Statuses that Protheus gives before it runs a request. */
const NOT_RUN: Record<number, string> = {
  401: 'credenciais recusadas',
  429: 'excesso de requisições',
  503: 'sem licença ou thread livre',
};

export interface Expected {
  /** The number of the cupom that was posted. */
  doc: string;
  /** The words by which Protheus may call it. */
  subjects: readonly string[];
}

const failure = (cause: Cause, message: string): Verdict => ({ situacao: Situacao.error, cause, message });
export const unreachable = (reason: string): Verdict => failure('unreachable', `Protheus indisponível (${reason})`);
export const unknownOutcome = (message: string): Verdict => failure('outcome unknown', message);

/** A redirect or a gateway's error: whatever its body, Protheus did not write it. */
const fromGateway = (status: number): boolean => (status >= 300 && status < 400) || status === 502 || status === 504;

/** Only a request known not to have run may be sent again. Whatever else is not a verdict is an unknown outcome. */
export function judgeProtheus(exchange: Exchange, expected: Expected): Verdict {
  if (exchange.kind !== 'reply') {
    return exchange.kind === 'unsent' ? unreachable(exchange.reason) : unknownOutcome(NO_REPLY);
  }
  const { status, text } = exchange;
  if (NOT_RUN[status]) return unreachable(`HTTP ${status}, ${NOT_RUN[status]}`);
  if (!text.trim()) return unknownOutcome(NO_REPLY);
  const body = parseJson(text);
  if (fromGateway(status) || !isObject(body) || !Object.keys(body).length) return unknownOutcome(UNDECODABLE);

  const verdict = judgeBody(body, expected, status >= 300);
  const [zbFilial, zbId] = [cut(fieldText(body.ZB_FILIAL), 64), cut(fieldText(body.ZB_ID), 64)];
  // An empty Protheus date is blanks, or blanks and slashes.
  const processing = zbFilial && zbId && !/[1-9]/.test(fieldText(body.ZB_DATRET));
  if (!processing || isError(body, status >= 300)) return verdict;
  return { situacao: Situacao.awaitingCallback, message: AWAITING, zbFilial, zbId };
}

const saysErro = (value: unknown): boolean => fieldText(value).toUpperCase() === 'ERRO';

function isError(body: Record<string, unknown>, errorStatus: boolean): boolean {
  return errorStatus || (body.code ?? body.errorCode ?? null) !== null || saysErro(body.Mensagem);
}

function wordsOf(body: Record<string, unknown>): string | undefined {
  const texts = [body['Mensagem Detalhada'], body.detailedMessage, body.errorMessage, body.message, body.Mensagem];
  return texts.map(fieldText).find(Boolean);
}

/** Whether a verdict hangs on the very words of this text. */
export const decidesVerdict = (text: string): boolean => saysErro(text) || mentionsRegistered(text);

/** Judges a decoded reply, or a callback, whose arrival means that processing is over. */
export function judgeBody(body: Record<string, unknown>, { doc, subjects }: Expected, errorStatus = false): Verdict {
  const message = wordsOf(body);
  if (!isError(body, errorStatus)) return { situacao: Situacao.success, message: message ?? 'OK' };
  if (message && isAlreadyRegistered(cut(message, 4000), doc, subjects)) return { situacao: Situacao.success, message };
  return failure('rejected', message ?? fieldText(body));
}

/** A refusal that may be about the address and not the cupom, as text that a GET's answer can be compared with. */
export function addressRefusal(exchange: Exchange): string | undefined {
  if (exchange.kind !== 'reply' || ![403, 404, 405].includes(exchange.status)) return undefined;
  const body = parseJson(exchange.text);
  const words = isObject(body) ? wordsOf(body) : undefined;
  return `${exchange.status} ${words?.replace(/\b(GET|POST)\b/g, '') ?? ''}`;
}

/** Why the answer to a GET shows that a cupom would get no verdict, if it does. `refusal` is what the last one got. */
export function probeProblem(exchange: Exchange, refusal?: string): string | undefined {
  if (exchange.kind !== 'reply') return exchange.reason;
  const { status, contentType, text } = exchange;
  if (NOT_RUN[status]) return `HTTP ${status}, ${NOT_RUN[status]}`;
  if (refusal && refusal === addressRefusal(exchange)) return `HTTP ${status} com ou sem cupom, confira PROTHEUS_URL`;
  // Protheus may refuse the GET itself. What shows an outage is someone else answering in its place.
  const page = (status < 300 && contentType.includes('html')) || (status >= 500 && status !== 501);
  return fromGateway(status) || (page && parseJson(text) === undefined)
    ? `HTTP ${status}, sem JSON do Protheus em PROTHEUS_PROBE`
    : undefined;
}
