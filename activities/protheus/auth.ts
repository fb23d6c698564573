import { z } from 'zod';
import type { Ledger } from '../ledger/ledger';
import { saveTokenFingerprints } from '../ledger/token-fingerprints';
import { safeMessage } from '../platform/errors';
import { joinUrl, type Exchange, type HttpClient } from '../platform/http';
import { parseJson } from '../platform/json';
import { basicCredentials, fingerprintsOf } from '../platform/secrets';
import type { Settings } from '../platform/settings';

type Unsent = Extract<Exchange, { kind: 'unsent' }>;
export type Credentials = { kind: 'granted'; header: string | undefined } | Unsent;

interface Token {
  value: string;
  renewAt: number;
  expiresAt: number;
  /** Whether the ledger has its fingerprints. Until then no request carries it. */
  recorded: boolean;
}

/** A slow request may still hold a token that has been replaced. */
const RECENT_TOKENS = 8;
const YEAR_SECONDS = 365 * 86_400;

const tokenSchema = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().positive().max(YEAR_SECONDS).catch(3600),
});

/** The deadline of a request that books nothing, and so may be cut short. */
export const shortDeadline = ({ PROTHEUS_TIMEOUT }: Settings): number => Math.min(PROTHEUS_TIMEOUT, 15_000);

const bearer = ({ value }: Token): string => `Bearer ${value}`;

/** Gives the Authorization header. All senders share one OAuth2 token, and one request to renew it. */
export class Authenticator {
  private token: Token | undefined;
  private recentTokens: string[] = [];
  private renewal: Promise<Credentials> | undefined;
  private lastRefusal: { at: number; outcome: Unsent } | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly http: HttpClient,
    private readonly ledger: Ledger | undefined,
  ) {}

  /** For a request that began at `since`, on `performance.now()`'s clock. */
  async credentials(since: number): Promise<Credentials> {
    const basic = basicCredentials(this.settings);
    if (!basic || this.settings.PROTHEUS_AUTH === 'basic') {
      return { kind: 'granted', header: basic && `Basic ${basic}` };
    }
    // Protheus can lock the user, so requests that were in flight together share one refused login.
    if (this.lastRefusal && this.lastRefusal.at > since) return this.lastRefusal.outcome;
    return (this.renewal ??= this.currentToken().finally(() => (this.renewal = undefined)));
  }

  /** Drops a token that got a 401, unless it has been replaced since. Says whether another may do better. */
  refused(header: string | undefined): boolean {
    if (this.token && bearer(this.token) === header) this.token = undefined;
    return this.settings.PROTHEUS_AUTH === 'oauth2';
  }

  /** The tokens that a reply could echo. */
  tokens(): readonly string[] {
    return this.recentTokens;
  }

  private async currentToken(): Promise<Credentials> {
    const token = this.token && Date.now() < this.token.renewAt ? this.token : await this.logIn();
    if ('kind' in token) return token;
    this.token = token;
    if (this.ledger && !token.recorded) {
      const until = token.expiresAt + this.settings.CALLBACK_TIMEOUT;
      try {
        await saveTokenFingerprints(this.ledger.db, fingerprintsOf(token.value), until);
      } catch (error) {
        return { kind: 'unsent', reason: `token OAuth2 não registrado, ${safeMessage(error)}` };
      }
      token.recorded = true;
    }
    return { kind: 'granted', header: bearer(token) };
  }

  private async logIn(): Promise<Token | Unsent> {
    const { PROTHEUS_URL = '', PROTHEUS_USER: username = '', PROTHEUS_PASSWORD: password = '' } = this.settings;
    const exchange = await this.http.send({
      method: 'POST',
      url: joinUrl(PROTHEUS_URL, 'api/oauth2/v1/token?grant_type=password'),
      // Protheus also reads the credentials from the query string, where access logs would keep them.
      headers: { username, password },
      timeoutMs: shortDeadline(this.settings),
    });
    if (exchange.kind !== 'reply') return { kind: 'unsent', reason: `token OAuth2, ${exchange.reason}` };

    const { status, text } = exchange;
    const { data } = tokenSchema.safeParse(parseJson(text));
    if (data && [200, 201].includes(status)) {
      const [value, lifeMs, now] = [data.access_token, data.expires_in * 1000, Date.now()];
      this.recentTokens = [value, ...this.recentTokens].slice(0, RECENT_TOKENS);
      return { value, renewAt: now + 0.9 * lifeMs, expiresAt: now + lifeMs, recorded: false };
    }
    const outcome: Unsent = { kind: 'unsent', reason: `token OAuth2 recusado, HTTP ${status}` };
    if (![400, 401, 403].includes(status) && !text.includes('invalid_grant')) return outcome;
    this.lastRefusal = { at: performance.now(), outcome: { ...outcome, loginRefused: true } };
    return this.lastRefusal.outcome;
  }
}
