import { unescape } from 'node:querystring';
import iconv from 'iconv-lite';
import { Agent, type Dispatcher } from 'undici';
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
  private readonly agent: Agent;

  constructor(private readonly options: HttpOptions) {
    this.agent = new Agent({
      pipelining: options.keepAlive ? 1 : 0,
      // Idle sockets are closed before the five seconds at which many servers close them.
      keepAliveMaxTimeout: 4000,
      maxResponseSize: REPLY_BYTES,
      connectTimeout: options.timeoutMs,
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  send(request: HttpRequest): Promise<Exchange> {
    const { charset } = this.options;
    const { method, body, signal, timeoutMs = this.options.timeoutMs } = request;
    return new Promise((resolve) => {
      const reply = { status: 0, contentType: '', chunks: [] as Buffer[] };
      let written: Dispatcher.DispatchController | undefined;
      let ended = false;

      function end(exchange: Exchange): void {
        ended = true;
        clearTimeout(deadline);
        signal?.removeEventListener('abort', cancel);
        resolve(exchange);
      }
      function fail(reason: string): void {
        if (ended) return;
        end({ kind: written ? 'lost' : 'unsent', reason });
        written?.abort(new Error(reason));
      }
      const cancel = () => fail('pedido cancelado');
      const deadline = setTimeout(() => fail(`tempo esgotado (${timeoutMs} ms)`), timeoutMs);
      if (signal?.aborted) return cancel();
      signal?.addEventListener('abort', cancel);

      const url = URL.parse(request.url);
      if (!url) return fail('URL inválida');
      const headers = this.headersOf(request, url);
      this.agent.dispatch(
        { origin: url.origin, path: url.pathname + url.search, method, headers, body },
        {
          // There is a connection, and the request is about to be written to it. That may happen once, and in time.
          onRequestStart(controller) {
            if (ended || written) controller.abort(new Error('too late to send'));
            else written = controller;
          },
          onResponseStart(_, status, { 'content-type': type = '' }) {
            Object.assign(reply, { status, contentType: String(type) });
          },
          onResponseData: (_, chunk) => void reply.chunks.push(chunk),
          onResponseEnd() {
            const { status, contentType, chunks } = reply;
            end({ kind: 'reply', status, contentType, text: decodeBody(Buffer.concat(chunks), contentType, charset) });
          },
          // Only the code is kept: an error may quote what was sent or received.
          onResponseError: (_, error) => fail(codeOf(error) || 'falha de rede'),
        },
      );
    });
  }

  /** Also ends the requests in flight. */
  close(): void {
    void this.agent.destroy();
  }

  private headersOf({ headers, body }: HttpRequest, { username, password }: URL): Record<string, string> {
    const login = (username || password) && Buffer.from(unescape(`${username}:${password}`)).toString('base64');
    return {
      // Protheus converts a reply from its own charset only when Accept names another.
      Accept: `application/json; charset=${this.options.charset ?? 'utf-8'}`,
      'Accept-Encoding': 'identity',
      'User-Agent': 'wosk',
      ...(body !== undefined && { 'Content-Type': 'application/json; charset=utf-8' }),
      ...(login && { Authorization: `Basic ${login}` }),
      ...headers,
    };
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
