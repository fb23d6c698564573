import type { Reply } from '../../../activities/platform/http';
import { isObject, parseJson } from '../../../activities/platform/json';
import type { SiteContract } from '../../../activities/platform/site-contract';
import { isNotUnderstood, judgeCallback, judgeReply, type Expected } from '../../../activities/protheus/reply';
import { readCallback } from '../../../activities/protheus/store-callback';
import type { Verdict } from '../../../workflows/contract';
import type { PhpRow } from './php-queue';
import { storedText } from './php-records';

/** What `json_encode` makes of no reply. */
const NOTHING = /^(|null|false|\[\]|\{\})$/;
/** The specifications' words for a missing or undecodable reply, whatever stands for their accents, and cURL's. */
const PHP_FAILURE = /HOUVE RESPOSTA|DECODIFICAR A RESPOSTA|JSON\b.{1,40}RECONHECID|\bcurl\b|operation timed out/i;

/**
 * The destination's reply, if the row kept one. PHP may store its own failure in the shape of a refusal, which must
 * not pass for one: the request may have run.
 */
export function replyOf({ retorno, mensagem, situacao }: PhpRow): Reply | undefined {
  const text = storedText(retorno.trim());
  if (NOTHING.test(text) || PHP_FAILURE.test(text)) return undefined;
  if (situacao === '4' && PHP_FAILURE.test(mensagem)) return undefined;
  return { kind: 'reply', status: statusOf(parseJson(text)), contentType: 'application/json', text };
}

/** PHP keeps no HTTP status. Protheus repeats that of an error in the body. */
function statusOf(body: unknown): number {
  const code = isObject(body) ? Number(body.code ?? body.errorCode) : NaN;
  return code >= 400 && code < 600 ? code : 200;
}

/** PHP may have written the callback over the reply, so a text that has a callback's id is also tried as one. */
export function judgeStored(reply: Reply, expected: Expected, contract: SiteContract): Verdict {
  const verdict = judgeReply(reply, expected, contract);
  const isCallback = isNotUnderstood(verdict) && readCallback(reply.text, contract).id !== '';
  return isCallback ? judgeCallback(reply.text, expected, contract) : verdict;
}
