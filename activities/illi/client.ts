import pLimit from 'p-limit';
import { HttpClient, joinUrl, type Exchange } from '../platform/http';
import { redactorOf, secretsOf, type Redact } from '../platform/secrets';
import type { Service } from '../capture/service';
import type { Settings } from '../platform/settings';

export class Illi {
  /** Caps this worker's requests in flight, over all its services. */
  readonly turn: pLimit.Limit;
  readonly redact: Redact;
  private readonly http: HttpClient;

  constructor(private readonly settings: Settings) {
    this.turn = pLimit(settings.ILLI_CONCURRENCY);
    this.redact = redactorOf(secretsOf(settings));
    this.http = new HttpClient({ timeoutMs: settings.ILLI_TIMEOUT, charset: settings.ILLI_CHARSET, keepAlive: true });
  }

  /** Posts a JSON object. The key is added here, so that it is never stored. */
  post(service: Service, json: string): Promise<Exchange> {
    const { ILLI_URL = '', ILLI_KEY } = this.settings;
    const url = joinUrl(ILLI_URL, this.settings.of(service.name).ILLI_RESOURCE ?? service.resource);
    const body = ILLI_KEY ? `{"key":${JSON.stringify(ILLI_KEY)},${json.slice(1)}` : json;
    return this.http.send({ method: 'POST', url, body });
  }

  close(): void {
    this.http.close();
  }
}
