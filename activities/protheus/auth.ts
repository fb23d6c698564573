import { z } from 'zod';
import { joinUrl, parseJson, type HttpClient } from '../platform/http';
import type { Settings } from '../platform/settings';

export type Credentials = { header?: string } | { problem: string };

const tokenSchema = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().positive().catch(3600) });

export function basicCredentials({ PROTHEUS_USER: user, PROTHEUS_PASSWORD: password = '' }: Settings): string {
  return Buffer.from(`${user}:${password}`).toString('base64');
}

/** Gives the Authorization header. All senders share one OAuth2 token, and one request to renew it. */
export class Authenticator {
  private token: { header: string; renewAt: number } | undefined;
  /** A slow request may still hold a token that has been replaced. */
  private recentTokens: string[] = [];
  private renewal: Promise<Credentials> | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly http: HttpClient,
  ) {}

  async credentials(): Promise<Credentials> {
    const { PROTHEUS_AUTH, PROTHEUS_USER: user, PROTHEUS_PASSWORD: password = '' } = this.settings;
    if (!user) return {};
    if (PROTHEUS_AUTH === 'basic') return { header: `Basic ${basicCredentials(this.settings)}` };
    if (this.token && Date.now() < this.token.renewAt) return this.token;
    return (this.renewal ??= this.renew(user, password).finally(() => (this.renewal = undefined)));
  }

  /** Drops a token that got a 401, unless it has been replaced since. Says whether another may do better. */
  refused(header: string | undefined): boolean {
    if (this.token?.header === header) this.token = undefined;
    return this.settings.PROTHEUS_AUTH === 'oauth2';
  }

  /** What a reply could echo, and nobody may store. */
  secrets(): (string | undefined)[] {
    return this.settings.PROTHEUS_USER
      ? [basicCredentials(this.settings), ...this.recentTokens, this.settings.PROTHEUS_PASSWORD]
      : [];
  }

  private async renew(username: string, password: string): Promise<Credentials> {
    const url = joinUrl(this.settings.PROTHEUS_URL ?? '', 'api/oauth2/v1/token?grant_type=password');
    // Protheus also reads the credentials from the query string, where access logs would keep them.
    const exchange = await this.http.send({ method: 'POST', url, headers: { username, password } });
    if (exchange.kind !== 'reply') return { problem: `token OAuth2, ${exchange.reason}` };
    const { data } = tokenSchema.safeParse(parseJson(exchange.text));
    if (!data || ![200, 201].includes(exchange.status)) {
      return { problem: `token OAuth2 recusado, HTTP ${exchange.status}` };
    }
    this.recentTokens = [data.access_token, ...this.recentTokens.slice(0, 7)];
    // Renewed at nine tenths of its life.
    this.token = { header: `Bearer ${data.access_token}`, renewAt: Date.now() + data.expires_in * 900 };
    return this.token;
  }
}
