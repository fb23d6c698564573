import { randomUUID } from 'node:crypto';
import type { Reply } from './behaviours';
import type { LoggedRequest } from './simulator';

export interface AuthOptions {
  /** `basic` by default. */
  auth?: 'basic' | 'oauth2' | 'none';
  user?: string;
  password?: string;
  /** Protheus releases differ in the status that comes with a token. */
  tokenStatus?: 200 | 201;
  /** A token's life in seconds. */
  expiresIn?: number;
}

export const UNAUTHORIZED: Reply = { status: 401, body: { message: 'Unauthorized' } };

/** Basic credentials, or the tokens of the OAuth2 password grant. */
export class ProtheusAuth {
  readonly user: string;
  readonly password: string;
  private readonly basic: string;
  /** When each `Authorization` header stops being valid. */
  private readonly expiries = new Map<string, number>();

  constructor(private readonly options: AuthOptions) {
    this.user = options.user ?? 'wosk';
    this.password = options.password ?? 'sandbox';
    this.basic = `Basic ${Buffer.from(`${this.user}:${this.password}`).toString('base64')}`;
  }

  allows({ headers: { authorization = '' } }: LoggedRequest): boolean {
    switch (this.options.auth ?? 'basic') {
      case 'basic':
        return authorization === this.basic;
      case 'oauth2':
        return (this.expiries.get(authorization) ?? 0) > Date.now();
      case 'none':
        return true;
    }
  }

  grant({ method, path, headers }: LoggedRequest): Reply {
    if (method !== 'POST' || new URLSearchParams(path.split('?')[1]).get('grant_type') !== 'password') {
      return { status: 400, body: { code: 400, message: 'unsupported_grant_type' } };
    }
    if (headers.username !== this.user || headers.password !== this.password) return UNAUTHORIZED;
    const { tokenStatus = 201, expiresIn = 3600 } = this.options;
    const token = randomUUID();
    this.expiries.set(`Bearer ${token}`, Date.now() + expiresIn * 1000);
    return { status: tokenStatus, body: { access_token: token, token_type: 'Bearer', expires_in: expiresIn } };
  }

  revoke(): void {
    this.expiries.clear();
  }
}
