import http from 'node:http';
import https from 'node:https';
import axios from 'axios';
import iconv from 'iconv-lite';
import { codeOf } from './errors';
import type { Redact } from './secrets';
import { cut } from './text';

export interface HttpRequest {
  method: 'GET' | 'POST';
  url: string;
  headers?: Record<string, string>;
  /** JSON. */
  body?: string;
  /** Cuts the request short. */
  signal?: AbortSignal;
  /** In place of the client's. */
  timeoutMs?: number;
}

export interface Reply {
  kind: 'reply';
  status: number;
  contentType: string;
  text: string;
}

/** `unsent`: no connection was made, so the request cannot have run. `lost`: it may have. */
export type Exchange =
  Reply | { kind: 'unsent'; reason: string; loginRefused?: true } | { kind: 'lost'; reason: string };

export interface HttpOptions {
  timeoutMs: number;
  /** The site's setting. It wins over what a reply declares. */
  charset?: string;
  keepAlive: boolean;
}

const REPLY_BYTES = 1_048_576;
const KEPT_CHARACTERS = 8000;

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

  async send({
    method,
    url,
    headers,
    body,
    signal,
    timeoutMs = this.options.timeoutMs,
  }: HttpRequest): Promise<Exchange> {
    const { charset } = this.options;
    let connected = false;
    let late = false;
    let deadline: NodeJS.Timeout | undefined;
    const secure = /^https/i.test(url);
    const transport = {
      request: (options: http.RequestOptions, onReply: (reply: http.IncomingMessage) => void) => {
        const request = (secure ? https : http).request(options, onReply);
        // axios's own timeout stops counting at the reply's first byte.
        deadline = setTimeout(() => ((late = true), request.destroy()), timeoutMs);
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
      // Protheus converts a reply from its own charset only when Accept names another.
      const all = { Accept: `application/json; charset=${charset ?? 'utf-8'}`, ...type, ...headers };
      const reply = await this.axios.request<Buffer>({ method, url, headers: all, data: body, transport, signal });
      const contentType = String(reply.headers['content-type'] ?? '');
      return { kind: 'reply', status: reply.status, contentType, text: decodeBody(reply.data, contentType, charset) };
    } catch (error) {
      // Only the code is kept: an axios error carries the body and the credentials.
      const reason = late ? `tempo esgotado (${timeoutMs} ms)` : codeOf(error) || 'falha de rede';
      return connected ? { kind: 'lost', reason } : { kind: 'unsent', reason };
    } finally {
      clearTimeout(deadline);
    }
  }

  close(): void {
    for (const agent of Object.values(this.agents)) agent.destroy();
  }
}

/** UTF-8 where a content type names no charset that we know. */
export function declaredCharset(contentType: string): string {
  const charset = /charset="?([\w-]+)/i.exec(contentType)?.[1] ?? '';
  return iconv.encodingExists(charset) ? charset : 'utf-8';
}

/** Decodes by the site's setting where there is one, else as declared. */
export function decodeBody(bytes: Buffer, contentType: string, setting: string | undefined): string {
  return iconv.decode(bytes, setting ?? declaredCharset(contentType));
}

/** The reply as the ledger keeps it. */
export function keptReply(exchange: Exchange, redact: Redact): { status: number | null; reply: string } {
  return exchange.kind === 'reply'
    ? { status: exchange.status, reply: cut(redact(exchange.text), KEPT_CHARACTERS) }
    : { status: null, reply: exchange.reason };
}

export function joinUrl(base: string, path: string): string {
  return `${base.replace(/\/+$/, '')}/${path.replace(/^\/+/, '')}`;
}
