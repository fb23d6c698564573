import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isPlainObject } from 'es-toolkit';
import pLimit from 'p-limit';
import type { z } from 'zod';
import { play, send, type Behaviour, type CallbackPlan, type Reply } from './behaviours';
import { listen, LOOPBACK } from './ports';

export interface SimulatorOptions {
  port?: number;
  /** Loopback by default. A container needs `0.0.0.0`. */
  host?: string;
  /** How long each request holds its thread. */
  latencyMs?: number;
  /** Requests beyond this many wait for their turn. No limit by default. */
  threads?: number;
  /** Closes a kept-alive socket that has been idle this long, and gives the caller no hint that it will. */
  closeIdleMs?: number;
  /** `false` keeps no request and no body, only counts: for long runs. */
  record?: boolean;
}

export interface LoggedRequest {
  /** 1 for the first request. */
  order: number;
  at: number;
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** The parsed body: undefined unless it is a JSON object. */
  body?: Record<string, unknown>;
  /** The record that the body is about. */
  key?: string;
  behaviour?: Behaviour;
  /** The destination's true reply, where it processed the request. A behaviour may have sent something else. */
  reply?: Reply;
  /** The status that was sent, if any was. */
  status?: number;
}

export interface Accepted<Body> {
  /** 1 for the first record accepted. */
  order: number;
  at: number;
  key: string;
  body: Body;
}

export type Script = (request: LoggedRequest) => Behaviour | undefined | Promise<Behaviour | undefined>;

export interface Simulator {
  url: string;
  port: number;
  requests: LoggedRequest[];
  /** `concurrency` counts POSTs, with those that wait for a thread. `busyMs` is the sum over all threads. */
  stats: { requests: number; accepted: number; concurrency: number; peakConcurrency: number; busyMs: number };
  /** Chooses the behaviour of each request from now on. With no argument, all is as usual again. */
  script: (script?: Script) => void;
  /** Stops listening and cuts every connection. */
  down: () => Promise<void>;
  up: () => Promise<void>;
  close: () => Promise<void>;
}

/** What tells one destination from another. */
export interface Destination {
  /** Sees each request on arrival, before any script, and gives its key. */
  receive: (request: LoggedRequest) => string | undefined;
  process: (request: LoggedRequest, plan?: CallbackPlan) => Reply | Promise<Reply>;
  refusal: (message: string) => Reply;
}

export function problemsOf(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => `${path.join('.') || 'corpo'}: ${message}`).join('; ');
}

function parse(chunks: Buffer[]): LoggedRequest['body'] {
  try {
    const body: unknown = JSON.parse(Buffer.concat(chunks).toString());
    return isPlainObject(body) ? body : undefined;
  } catch {
    return undefined;
  }
}

/** The HTTP server that ILLI and Protheus share: threads, the request log, scripts and outages. */
export async function startSimulator(options: SimulatorOptions, destination: Destination): Promise<Simulator> {
  const { host = LOOPBACK, latencyMs, threads, closeIdleMs, record = true } = options;
  const requests: LoggedRequest[] = [];
  const stats = { requests: 0, accepted: 0, concurrency: 0, peakConcurrency: 0, busyMs: 0 };
  const onThread = threads ? pLimit(threads) : (work: () => Promise<void>) => work();
  let script: Script | undefined;

  async function answer(request: LoggedRequest, response: ServerResponse): Promise<void> {
    const started = performance.now();
    try {
      request.behaviour = await script?.(request);
      if (latencyMs) await sleep(latencyMs);
      await play(request.behaviour, {
        response,
        process: async (plan) => (request.reply = await destination.process(request, plan)),
        refusal: destination.refusal,
      });
    } catch (error) {
      // A script or a hook threw. That is the caller's mistake, and must not pass for a scripted fault unseen.
      console.error('The simulator failed on a request:', error);
      if (response.headersSent) response.destroy();
      else send(response, 500, 'simulator failure');
    }
    if (response.headersSent) request.status = response.statusCode;
    stats.busyMs += performance.now() - started;
  }

  async function serve(
    { method = '', url = '', headers }: IncomingMessage,
    chunks: Buffer[],
    response: ServerResponse,
  ) {
    const request: LoggedRequest = { order: ++stats.requests, at: Date.now(), method, path: url, headers };
    request.body = parse(chunks);
    request.key = destination.receive(request);
    if (record) requests.push(request);
    const weight = method === 'POST' ? 1 : 0;
    stats.concurrency += weight;
    stats.peakConcurrency = Math.max(stats.peakConcurrency, stats.concurrency);
    await onThread(() => answer(request, response));
    stats.concurrency -= weight;
  }

  const server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => void serve(incoming, chunks, response));
    if (closeIdleMs === undefined) return;
    // Node destroys a socket that times out.
    const { socket } = incoming;
    socket.setTimeout(0);
    response.on('finish', () => socket.setTimeout(Math.max(1, closeIdleMs)));
  });

  const port = await listen(server, options.port, host);
  const down = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return {
    url: `http://${LOOPBACK}:${port}`,
    port,
    requests,
    stats,
    script: (next) => void (script = next),
    down,
    up: async () => void (server.listening || (await listen(server, port, host))),
    close: down,
  };
}
