import http from 'node:http';
import https from 'node:https';
import axios from 'axios';
import iconv from 'iconv-lite';
import { codeOf } from './errors';
import { cut } from './text';

export interface HttpRequest {
  method: 'GET' | 'POST';
  url: string;
  headers?: Record<string, string>;
  /** JSON. */
  body?: string;
}

export interface Reply {
  kind: 'reply';
  status: number;
  contentType: string;
  text: string;
}

/** `unsent`: no connection was made, so the request cannot have run. `lost`: it may have. */
export type Exchange = Reply | { kind: 'unsent' | 'lost'; reason: string };

/** Makes a reply, or a part of one, fit to be stored. */
export type Redact = (text: string) => string;

export interface HttpOptions {
  timeoutMs: number;
  /** For a reply that declares none. */
  charset?: string;
  keepAlive: boolean;
}

const REPLY_BYTES = 1_048_576;
const KEPT_CHARACTERS = 8000;
const SHORT_SECRET = 8;

/** Sends requests with one deadline for the whole exchange, no redirect and no retry. It never throws. */
export class HttpClient {
  private readonly agents;
  private readonly axios;

  constructor(private readonly options: HttpOptions) {
    // Idle sockets are closed before the five seconds at which many servers close them.
    const agent = { keepAlive: options.keepAlive, timeout: 4000 };
    this.agents = { httpAgent: new http.Agent(agent), httpsAgent: new https.Agent(agent) };
    this.axios = new axios.Axios({
      ...this.agents,
      adapter: 'http',
      proxy: false,
      maxRedirects: 0,
      maxBodyLength: -1,
      maxContentLength: REPLY_BYTES,
      responseType: 'arraybuffer',
    });
  }

  async send({ method, url, headers, body }: HttpRequest): Promise<Exchange> {
    let connected = false;
    let late = false;
    let deadline: NodeJS.Timeout | undefined;
    const secure = /^https/i.test(url);
    const transport = {
      request: (options: http.RequestOptions, onReply: (reply: http.IncomingMessage) => void) => {
        const request = (secure ? https : http).request(options, onReply);
        // axios's own timeout stops counting at the reply's first byte.
        deadline = setTimeout(() => ((late = true), request.destroy()), this.options.timeoutMs);
        // With no listener, Node drops a 101's connection and reports neither a reply nor an error.
        request.once('upgrade', (_reply, socket) => (socket.destroy(), request.emit('error', new Error('upgrade'))));
        return request.once('socket', (socket) => {
          if (request.reusedSocket || !socket.connecting) connected = true;
          else socket.once(secure ? 'secureConnect' : 'connect', () => (connected = true));
        });
      },
    };
    try {
      const type = body === undefined ? {} : { 'Content-Type': 'application/json; charset=utf-8' };
      const all = { Accept: 'application/json', ...type, ...headers };
      const reply = await this.axios.request<Buffer>({ method, url, headers: all, data: body, transport });
      const contentType = String(reply.headers['content-type'] ?? '');
      return { kind: 'reply', status: reply.status, contentType, text: this.decode(reply.data, contentType) };
    } catch (error) {
      // Only the code is kept: an axios error carries the body and the credentials.
      const reason = late ? `tempo esgotado (${this.options.timeoutMs} ms)` : codeOf(error) || 'falha de rede';
      return { kind: connected ? 'lost' : 'unsent', reason };
    } finally {
      clearTimeout(deadline);
    }
  }

  private decode(bytes: Buffer, contentType: string): string {
    const declared = /charset="?([\w-]+)/i.exec(contentType)?.[1];
    return iconv.decode(
      bytes,
      declared && iconv.encodingExists(declared) ? declared : (this.options.charset ?? 'utf-8'),
    );
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy();
  }
}

/** The reply as the ledger keeps it. */
export function keptReply(exchange: Exchange, redact: Redact): { status: number | null; reply: string } {
  return exchange.kind === 'reply'
    ? { status: exchange.status, reply: cut(redact(exchange.text), KEPT_CHARACTERS) }
    : { status: null, reply: exchange.reason };
}

/** A secret as it is, in JSON, and in PHP's JSON, which also escapes slashes and all that is not ASCII. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return [secret, json, json.replaceAll('/', '\\/').replace(/[\u0080-\uffff]/g, escaped)];
}

/** Takes out any secret that a destination echoes. A short one is also part of ordinary words, which stay. */
export function redacted(text: string, secrets: readonly (string | undefined)[]): string {
  const echoed = secrets.flatMap((secret) => (secret ? spellings(secret) : [])).filter((form) => text.includes(form));
  // The longest first, as one secret may hold another.
  const forms = echoed.sort((a, b) => b.length - a.length);
  const inWord = (whole: string, at: number, form: string) =>
    form.length < SHORT_SECRET && /[a-z0-9]/i.test(whole.charAt(at - 1) + whole.charAt(at + form.length));
  return forms.reduce(
    (whole, form) => whole.replaceAll(form, (_, at: number) => (inWord(whole, at, form) ? form : '***')),
    text,
  );
}

/** For a reply that is yet to be judged. A short secret stays, as replacing it could change the verdict. */
export function withoutLongSecrets(text: string, secrets: readonly (string | undefined)[]): string {
  const long = secrets.filter((secret) => secret && secret.length >= SHORT_SECRET);
  return redacted(text, long);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A reply's field as text: JSON where it is not a string, and nothing where it is absent. */
export function fieldText(value: unknown): string {
  if (typeof value === 'string') return value.trim();
  try {
    return value === null || value === undefined ? '' : JSON.stringify(value);
  } catch {
    // JSON.parse takes any depth, and JSON.stringify does not.
    return '(JSON aninhado demais)';
  }
}

export function joinUrl(base: string, path: string): string {
  return `${base.replace(/\/+$/, '')}/${path.replace(/^\/+/, '')}`;
}
