import { unescape } from 'node:querystring';
import { LOOPBACK } from '../../activities/mail/smtp';
import { ROUTE_TOKENS, TOKEN_SETTINGS } from '../../activities/platform/settings';
import type { Environment } from '../setup/configuration';
import { orOk, warning, type Note } from './examination';

const SHORTEST_TOKEN = 16;
/** What the demo and the simulators use, and what people leave in a copied example. */
const WELL_KNOWN = /^(demo-.*|sandbox|change-?me|password|senha|secret|admin|123456\d*)$/i;

/** What follows if each is unset. */
const TOKENS = {
  PDV_TOKEN: 'POST /rest/cliente refuses everyone',
  CALLBACK_TOKEN: "Protheus's callbacks are refused",
  OPERATOR_TOKEN: 'the panel refuses everyone',
};
const CREDENTIALS = { ILLI_KEY: 'ILLI gets no key', PROTHEUS_PASSWORD: 'Protheus gets no password' };
const URLS = ['LINX_URL', 'LEDGER_URL', 'ILLI_URL', 'PROTHEUS_URL', 'SMTP_URL'];
const NEW_TOKEN = 'Set it to the output of "openssl rand -hex 24", and give that to its caller.';
const ASK_OWNER = "Set it to the one that the destination's administrator issued for production.";
const EXPOSED = "its secret and customers' data cross the network as text";

/** Read by pattern, as a URL that does not parse still holds its password. */
const passwordIn = (url: string | undefined): string | undefined => /:\/\/[^:@/]*:(.+)@/.exec(url ?? '')?.[1];

/** Every secret in the settings, in each form in which an error could quote it. */
export function secretsIn(env: Environment): string[] {
  const named = [...TOKEN_SETTINGS, ...Object.keys(CREDENTIALS), 'TEMPORAL_API_KEY'].map((name) => env[name]);
  const secrets = [...named, ...URLS.map((name) => passwordIn(env[name]))];
  return secrets.flatMap((secret) => (secret?.trim() ? [secret, unescape(secret)] : []));
}

export function secretNotes(env: Environment): Note[] {
  return orOk([...weakSecrets(env), ...clearText(env)], 'The secrets are set, and none is weak or sent in the clear.');
}

function* weakSecrets(env: Environment): Generator<Note> {
  for (const [name, consequence] of Object.entries({ ...TOKENS, ...CREDENTIALS })) {
    const [value, ours] = [env[name]?.trim(), name in TOKENS];
    const fix = ours ? NEW_TOKEN : ASK_OWNER;
    if (!value) yield warning(`${name} is not set, so ${consequence}.`, fix);
    else if (WELL_KNOWN.test(value)) yield warning(`${name} has a demo or well-known value.`, fix);
    else if (ours && value.length < SHORTEST_TOKEN) {
      yield warning(`${name} is shorter than ${SHORTEST_TOKEN} characters.`, fix);
    }
  }
  for (const name of ROUTE_TOKENS.filter((token) => env[`${token}_OLD`]?.trim())) {
    yield warning(`${name}_OLD still opens its route.`, `Remove it once every caller has the new ${name}.`);
  }
  for (const name of URLS.filter((url) => WELL_KNOWN.test(passwordIn(env[url]) ?? ''))) {
    yield warning(`The password in ${name} is a demo or well-known one.`, 'Change it on the server, and then here.');
  }
}

function* clearText(env: Environment): Generator<Note> {
  for (const name of ['ILLI_URL', 'PROTHEUS_URL']) {
    const text = env[name] ?? '';
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol === 'http:' && !LOOPBACK.test(url.hostname)) {
      yield warning(`${name} is plain http, so ${EXPOSED}.`, 'Use https.');
    }
  }
  if (/[?&]encrypt=false/.test(env.LINX_URL ?? '')) {
    yield warning(
      "LINX_URL turns encryption off, so its password and customers' data cross the network readable.",
      'Remove encrypt=false. A server whose TLS is too old needs legacyTls=true in its place.',
    );
  } else if (/[?&]legacyTls=true/.test(env.LINX_URL ?? '')) {
    yield warning(
      'LINX_URL allows TLS 1.0 and weak keys.',
      'Update SQL Server for TLS 1.2, and remove legacyTls=true.',
    );
  }
}
