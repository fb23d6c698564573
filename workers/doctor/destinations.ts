import { createTransport } from 'nodemailer';
import { codeOf } from '../../activities/platform/errors';
import { HttpClient } from '../../activities/platform/http';
import { parseJson } from '../../activities/platform/json';
import { transportOptions } from '../../activities/mail/smtp';
import { Protheus } from '../../activities/protheus/client';
import { probeProblem } from '../../activities/protheus/reply';
import type { Settings } from '../../activities/platform/settings';
import { error, ok, skipped, warning, type Examination, type Note } from './examination';
import type { Reading } from './settings';

/** A GET of the origin, with no key: ILLI has no request that tests the key and stores nothing. */
export async function examineIlli(exam: Examination, { ILLI_URL: url, ILLI_CHARSET: charset }: Settings) {
  const fix = 'Check ILLI_URL, that ILLI is up and reachable, and that its certificate is trusted.';
  await exam.check('ILLI', fix, async () => {
    if (!url) return skipped('ILLI_URL is missing or wrong.');
    const http = new HttpClient({ timeoutMs: exam.timeoutMs, charset, keepAlive: false });
    const exchange = await http.send({ method: 'GET', url }).finally(() => http.close());
    if (exchange.kind !== 'reply') return error(`No answer (${exchange.reason}).`, fix);
    if ([502, 503, 504].includes(exchange.status)) return error(`Unavailable (HTTP ${exchange.status}).`, fix);
    return ok(`It answers (HTTP ${exchange.status}). Only a delivery can test the key.`);
  });
}

export async function examineProtheus(exam: Examination, settings: Settings) {
  const fix = 'Check PROTHEUS_URL, PROTHEUS_AUTH, the user and password, and that the REST server is up.';
  await exam.check('Protheus', fix, async () => {
    if (!settings.PROTHEUS_URL) return skipped('PROTHEUS_URL is missing or wrong.');
    const protheus = new Protheus({ ...settings, PROTHEUS_TIMEOUT: exam.timeoutMs });
    const exchange = await protheus.get(settings.PROTHEUS_PROBE).finally(() => protheus.close());
    const problem = probeProblem(exchange);
    if (problem !== undefined || exchange.kind !== 'reply') return error(`The probe failed (${problem}).`, fix);
    return addressNote(exchange, settings.PROTHEUS_PROBE);
  });
}

/** A server is up at PROTHEUS_URL. Whether the resource is there too shows only in how it refuses a GET. */
export function addressNote({ status, text }: { status: number; text: string }, resource: string): Note {
  const got = `A GET of ${resource} under PROTHEUS_URL got HTTP ${status}`;
  const fix =
    'Compare PROTHEUS_URL with the port and the URL key of [HTTPURI] in appserver.ini. It usually ends in /rest.';
  const json = parseJson(text) !== undefined;
  if (status === 405 || (json && status !== 403 && status !== 404)) return ok(`It answers the probe (HTTP ${status}).`);
  if (!json && status >= 400) return error(`${got}, with no JSON. No REST resource is at that address.`, fix);
  return warning(
    `${got}${json ? '' : ', with no JSON'}, which does not show that the address is right.`,
    `${fix} If it is right, set PROTHEUS_PROBE to a resource that our user may GET.`,
  );
}

export async function examineMail(exam: Examination, { settings: { SMTP_URL }, wrong }: Reading) {
  const fix = 'Check the host, port and login in SMTP_URL. Except on loopback, the server must offer trusted TLS.';
  await exam.check('mail', fix, async () => {
    if (wrong.has('SMTP_URL')) return skipped('SMTP_URL is wrong.');
    if (!SMTP_URL) return warning('No failure report is mailed.', 'Set SMTP_URL, MAIL_FROM and MAIL_TO.');
    try {
      await createTransport(transportOptions(SMTP_URL)).verify();
      return ok('The server takes our connection and login. No mail was sent.');
    } catch (thrown) {
      // The server's own words can quote the login, encoded.
      return error(`The connection or the login failed (${codeOf(thrown)}).`, fix);
    }
  });
}
