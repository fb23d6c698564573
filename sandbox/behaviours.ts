import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** What becomes of a record that Protheus takes for later processing. */
export interface CallbackPlan {
  /** `after` the reply (default), `early` (before it), `held` until it is released, or `lost`. */
  when?: 'after' | 'early' | 'held' | 'lost';
  /** Makes it late. */
  delayMs?: number;
  doubled?: boolean;
  /** The record is not kept, and the callback gives this reason. */
  reject?: string;
  /** The `ZB_ID` to give, such as one that an earlier record had. By default each branch counts from 1. */
  zbId?: string;
  /** What the callback has beside `ZB_FILIAL` and `ZB_ID`, in place of its true verdict. */
  says?: object;
}

/** `commit` says whether the request takes effect although its reply is spoilt. By default it does not. */
export type Behaviour =
  | { kind: 'reject'; message: string }
  /** An object is sent as JSON, text and bytes as they are. */
  | {
      kind: 'raw';
      status?: number;
      headers?: OutgoingHttpHeaders;
      body?: string | Uint8Array | object;
      commit?: boolean;
    }
  | { kind: 'html'; status?: number; commit?: boolean }
  | { kind: 'redirect'; status?: number; location?: string; commit?: boolean }
  | { kind: 'huge'; bytes?: number; commit?: boolean }
  | { kind: 'drop'; commit?: boolean }
  | { kind: 'hang'; commit?: boolean }
  /** Goes on with `next`, or as usual, even if the caller has given up by then. */
  | { kind: 'delay'; ms: number; next?: Behaviour }
  /** Commits, then sends the true reply a byte at a time. */
  | { kind: 'trickle'; intervalMs?: number }
  /** Protheus answers with a `ZB_ID` and calls back. ILLI, which has no callbacks, answers as usual. */
  | ({ kind: 'callback' } & CallbackPlan);

export interface Reply {
  status: number;
  body: object;
}

/** One request, as a behaviour sees it. */
export interface Exchange {
  response: ServerResponse;
  /** Does what the destination does with the request, and gives its true reply. */
  process: (plan?: CallbackPlan) => Reply | Promise<Reply>;
  refusal: (message: string) => Reply;
}

const JSON_TYPE = { 'content-type': 'application/json; charset=utf-8' };
const ERROR_PAGE = '<html><body><h1>Internal Server Error</h1></body></html>';
const BLOCK = Buffer.alloc(65_536, 'x');

export function send(response: ServerResponse, status: number, body: string | object, headers?: OutgoingHttpHeaders) {
  const asIs = typeof body === 'string' || ArrayBuffer.isView(body);
  const bytes = asIs ? (body as string | Uint8Array) : JSON.stringify(body);
  response.setHeader('content-length', Buffer.byteLength(bytes));
  response.writeHead(status, headers ?? (asIs ? {} : JSON_TYPE)).end(bytes);
}

function* filler(bytes: number): Generator<Buffer> {
  for (let left = bytes; left > 0; left -= BLOCK.length) yield BLOCK.subarray(0, left);
}

async function trickle(response: ServerResponse, { status, body }: Reply, intervalMs: number): Promise<void> {
  response.writeHead(status, JSON_TYPE);
  for (const byte of Buffer.from(JSON.stringify(body))) {
    if (response.destroyed) return;
    response.write(Buffer.of(byte));
    await sleep(intervalMs, undefined, { ref: false });
  }
  response.end();
}

/** Answers one request. Resolves when the destination's thread would be free again. */
export async function play(behaviour: Behaviour | undefined, exchange: Exchange): Promise<void> {
  const { response } = exchange;
  const reply = ({ status, body }: Reply) => send(response, status, body);
  if (behaviour && 'commit' in behaviour && behaviour.commit) await exchange.process();
  switch (behaviour?.kind) {
    case undefined:
    case 'callback':
      return reply(await exchange.process(behaviour));
    case 'reject':
      return reply(exchange.refusal(behaviour.message));
    case 'raw':
      return send(response, behaviour.status ?? 200, behaviour.body ?? '', behaviour.headers);
    case 'html':
      return send(response, behaviour.status ?? 500, ERROR_PAGE, { 'content-type': 'text/html' });
    case 'redirect':
      return send(response, behaviour.status ?? 302, '', { location: behaviour.location ?? '/redirected' });
    case 'huge':
      response.writeHead(200, JSON_TYPE);
      // The caller is expected to hang up half-way.
      return pipeline(Readable.from(filler(behaviour.bytes ?? 64 * 2 ** 20)), response).catch(() => undefined);
    case 'drop':
      return void response.destroy();
    case 'hang':
      return response.destroyed ? undefined : new Promise((resolve) => response.once('close', resolve));
    case 'delay':
      await sleep(behaviour.ms, undefined, { ref: false });
      return play(behaviour.next, exchange);
    case 'trickle':
      return trickle(response, await exchange.process(), behaviour.intervalMs ?? 200);
  }
}
