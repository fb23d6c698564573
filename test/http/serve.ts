import pino from 'pino';
import { settingsSchema } from '../../activities/platform/settings';
import { createHttpServer } from '../../workers/http/server';
import { base } from '../cases/endpoint.json';

export const TOKENS = { PDV_TOKEN: 'pdv-secret', CALLBACK_TOKEN: 'callback-secret', OPERATOR_TOKEN: 'operator-secret' };

/** The base body with changes; null removes a field. */
export const cliente = (changes = {}) =>
  Object.fromEntries(Object.entries({ ...base, ...changes }).filter(([, value]) => value !== null));

/** The real server on a loopback port, with a record of what it logged and passed on. */
export async function serve(linx, { env = {}, ...deps } = {}) {
  const seen = { logs: [], callbacks: [], prompts: 0 };
  const app = await createHttpServer({
    settings: settingsSchema.parse({ ...TOKENS, ...env }),
    log: pino({ level: 'trace' }, { write: (line) => seen.logs.push(line) }),
    linx,
    onClienteSaved: () => seen.prompts++,
    onCallback: async (callback) => void seen.callbacks.push(callback),
    ready: () => true,
    ...deps,
  });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const poster =
    (path, token) =>
    async (body, changes = {}) => {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...changes };
      const response = await fetch(url + path, {
        method: 'POST',
        headers: Object.entries(headers).filter(([, value]) => value !== null),
        body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
      const reply = await response.json();
      return { status: response.status, headers: response.headers, reply, detail: reply['Mensagem Detalhada'] };
    };
  return {
    app,
    url,
    seen,
    post: poster('/rest/cliente', TOKENS.PDV_TOKEN),
    callback: poster('/rest/callback_protheus', TOKENS.CALLBACK_TOKEN),
  };
}
