import { HttpClient, joinUrl, redacted, type Exchange, type HttpRequest } from '../platform/http';
import type { Settings } from '../platform/settings';
import { Authenticator } from './auth';
import { probeProblem } from './reply';

export const CUPOM_RESOURCE = 'cupom';

export class Protheus {
  private readonly http: HttpClient;
  private readonly auth: Authenticator;

  constructor(private readonly settings: Settings) {
    // A new connection each time: a reused one that the server has just closed looks like a POST that may have run.
    const { PROTHEUS_TIMEOUT: timeoutMs, PROTHEUS_CHARSET: charset } = settings;
    this.http = new HttpClient({ timeoutMs, charset, keepAlive: false });
    this.auth = new Authenticator(settings, this.http);
  }

  /** Posts a cupom, unless `startBy` has passed by the time that it is ready to. */
  post(filial: string, body: string, startBy: number): Promise<Exchange> {
    const headers = { tenantId: `${filial.slice(0, 2)},${filial}` };
    return this.send({ method: 'POST', url: this.url(CUPOM_RESOURCE), headers, body }, startBy);
  }

  /** Asks with a GET whether Protheus answers. Gives the reason if it does not. */
  async probe(refusal?: string): Promise<string | undefined> {
    const exchange = await this.send({ method: 'GET', url: this.url(this.settings.PROTHEUS_PROBE) }, Infinity);
    return probeProblem(exchange, refusal);
  }

  /** Makes a reply, or a part of one, fit to be stored. */
  redact(text: string): string {
    return redacted(text, this.auth.secrets());
  }

  private url(resource: string): string {
    return joinUrl(this.settings.PROTHEUS_URL ?? '', resource);
  }

  private async send(request: HttpRequest, startBy: number, renewed = false): Promise<Exchange> {
    const credentials = await this.auth.credentials();
    if ('problem' in credentials) return { kind: 'unsent', reason: credentials.problem };
    if (Date.now() > startBy) return { kind: 'unsent', reason: 'a reserva do envio expirou' };
    const { header } = credentials;
    const exchange = await this.http.send({
      ...request,
      headers: { ...request.headers, ...(header && { Authorization: header }) },
    });
    // A 401 did not run, so the same request may go again with a new token.
    const expired = exchange.kind === 'reply' && exchange.status === 401 && this.auth.refused(header);
    return expired && !renewed ? this.send(request, startBy, true) : exchange;
  }

  close(): void {
    this.http.close();
  }
}
