import type { Ledger } from '../ledger/ledger';
import { HttpClient, joinUrl, type Exchange, type HttpRequest } from '../platform/http';
import { asPhpJson } from '../platform/json';
import { redactorOf, secretsOf, type Redact } from '../platform/secrets';
import type { Settings } from '../platform/settings';
import { Authenticator, shortDeadline, type Credentials } from './auth';
import { probeProblem } from './reply';

/** When a request may no longer start. Neither cuts one that is in flight. */
interface StartLimits {
  /** Epoch milliseconds. */
  startBy: number;
  signal?: AbortSignal;
}

export interface Post extends StartLimits {
  resource: string;
  filial: string;
  /** JSON. */
  body: string;
}

export interface ProbeFailure {
  reason: string;
  /** Protheus refused the user and password, and may lock the user if they are tried too often. */
  loginRefused: boolean;
}

const STOPPED = { kind: 'unsent', reason: 'envio interrompido antes de começar' } as const;
const EXPIRED = { kind: 'unsent', reason: 'a reserva do envio expirou' } as const;

const isUnauthorized = (exchange: Exchange): boolean => exchange.kind === 'reply' && exchange.status === 401;

export class Protheus {
  private readonly http: HttpClient;
  private readonly auth: Authenticator;

  /** A process that posts must give its ledger, so that any process can take its OAuth2 tokens out of a callback. */
  constructor(
    private readonly settings: Settings,
    ledger?: Ledger,
  ) {
    // A new connection each time: a reused one that the server has just closed looks like a POST that may have run.
    const { PROTHEUS_TIMEOUT: timeoutMs, PROTHEUS_CHARSET: charset } = settings;
    this.http = new HttpClient({ timeoutMs, charset, keepAlive: false });
    this.auth = new Authenticator(settings, this.http, ledger);
  }

  post({ resource, filial, body, startBy, signal }: Post): Promise<Exchange> {
    const headers = { tenantId: `${filial.slice(0, 2)},${filial}` };
    const json = this.settings.PROTHEUS_CONTRACT.escapeNonAscii ? asPhpJson(body) : body;
    return this.send({ method: 'POST', url: this.url(resource), headers, body: json }, { startBy, signal });
  }

  /** A GET books nothing, so its deadline is short and `signal` cuts it. */
  get(resource: string, signal?: AbortSignal): Promise<Exchange> {
    const request = { url: this.url(resource), timeoutMs: shortDeadline(this.settings), signal };
    return this.send({ method: 'GET', ...request }, { startBy: Infinity, signal });
  }

  /** Asks with a GET whether Protheus answers. */
  async probe({ signal }: { signal?: AbortSignal } = {}): Promise<ProbeFailure | undefined> {
    const { PROTHEUS_PROBE, PROTHEUS_AUTH } = this.settings;
    const exchange = await this.get(PROTHEUS_PROBE, signal);
    const reason = probeProblem(exchange);
    if (reason === undefined) return undefined;
    // With Basic authentication, each request is a login.
    const basicRefused = PROTHEUS_AUTH === 'basic' && isUnauthorized(exchange);
    return { reason, loginRefused: basicRefused || 'loginRefused' in exchange };
  }

  /** Ask once the reply has come, so that it knows the token that was sent. */
  redactor(): Redact {
    return redactorOf([...secretsOf(this.settings), ...this.auth.tokens()]);
  }

  close(): void {
    this.http.close();
  }

  private url(resource: string): string {
    return joinUrl(this.settings.PROTHEUS_URL ?? '', resource);
  }

  private async send(request: HttpRequest, limits: StartLimits): Promise<Exchange> {
    const since = performance.now();
    const attempt = async () => {
      const credentials = await this.credentials(since, limits.signal);
      if (credentials.kind === 'unsent') return { exchange: credentials, renewable: false };
      if (limits.signal?.aborted) return { exchange: STOPPED, renewable: false };
      if (Date.now() > limits.startBy) return { exchange: EXPIRED, renewable: false };
      const { header } = credentials;
      const headers = { ...request.headers, ...(header && { Authorization: header }) };
      const exchange = await this.http.send({ ...request, headers });
      return { exchange, renewable: isUnauthorized(exchange) && this.auth.refused(header) };
    };
    const first = await attempt();
    // A 401 did not run, so the same request may go once more with a new token.
    return (first.renewable ? await attempt() : first).exchange;
  }

  /** `signal` ends this caller's wait and not the login, which other requests share. */
  private async credentials(since: number, signal: AbortSignal | undefined): Promise<Credentials> {
    if (signal?.aborted) return STOPPED;
    return new Promise((resolve, reject) => {
      const stop = () => resolve(STOPPED);
      signal?.addEventListener('abort', stop);
      void this.auth
        .credentials(since)
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', stop));
    });
  }
}
