/** Tells a site that has no Prometheus: a text to `ALERT_WEBHOOK_URL` when health changes, and a call to `HEARTBEAT_URL`. */
import { partition } from 'es-toolkit';
import type { Logger } from 'pino';
import type { Service } from '../capture/service';
import { findTroubles, type HealthStores } from '../health/health';
import { panelAddress } from '../health/labels';
import { commandFor, hides, topicOf, type Trouble } from '../health/trouble';
import { inPortuguese } from '../health/wording';
import { runningWorkers } from '../ledger/signs-of-life';
import { readState, writeState } from '../ledger/state';
import { safeMessage } from '../platform/errors';
import { HttpClient, type HttpRequest } from '../platform/http';

/** The troubles that the site has been told of, by topic. */
type Told = Record<string, { kind: Trouble['kind']; heading: string }>;

/** A trouble must be there, or be gone, in this many checks in a row, so that a restart or one retry is no news. */
export const CONFIRMING_CHECKS = 3;
const CHECKS_PER_HEARTBEAT = 6;
const TIMEOUT_MS = 10_000;
const TOLD = 'alerts/told';

function headingOf(trouble: Trouble): string {
  const { title } = inPortuguese(trouble);
  return 'service' in trouble ? `${title} (${trouble.service})` : title;
}

/** What has begun and what has ended in these checks, the newest of which is last. Nothing, if there is no news. */
export function newsIn(checks: readonly (readonly Trouble[])[], told: Told): { text: string; told: Told } | undefined {
  if (checks.length < CONFIRMING_CHECKS) return undefined;
  const current = checks.at(-1) ?? [];
  const shownBy = (topic: string) => (check: readonly Trouble[]) => check.some((one) => topicOf(one) === topic);
  const begun = current
    .filter((trouble) => trouble.kind !== 'no capture yet')
    .filter((trouble) => !told[topicOf(trouble)] && checks.every(shownBy(topicOf(trouble))));
  // A trouble that a graver one hides has not been seen to end.
  const [lasting, ended] = partition(Object.entries(told), ([topic, { kind }]) =>
    checks.some((check) => shownBy(topic)(check) || check.some((other) => hides(other.kind, kind))),
  );
  if (!begun.length && !ended.length) return undefined;

  const lines = [
    ...begun.map((trouble) => `${headingOf(trouble)}. ${inPortuguese(trouble).text} TI: ${commandFor(trouble)}`),
    ...ended.map(([, { heading }]) => `Resolvido: ${heading}.`),
    ...lasting.map(([, { heading }]) => `Continua: ${heading}.`),
    ...(current.length || lasting.length ? [] : ['Tudo em dia.']),
  ];
  const added = begun.map(
    (trouble) => [topicOf(trouble), { kind: trouble.kind, heading: headingOf(trouble) }] as const,
  );
  return { text: `[wosk] ${lines.join('\n')}`, told: Object.fromEntries([...lasting, ...added]) };
}

/** One worker's checks. Every worker makes them, and only the one that started first sends alerts. */
export class Alerts {
  private readonly http = new HttpClient({ timeoutMs: TIMEOUT_MS, keepAlive: false });
  private checks: Trouble[][] = [];
  private wellChecks = 0;
  /** Held for as long as this worker is the one to send, so that it can also tell of the ledger's own outage. */
  private sender: { told: Told; stored: boolean } | undefined;

  constructor(
    private readonly stores: HealthStores & { log: Logger },
    private readonly services: readonly Service[],
    private readonly workerId: string,
  ) {}

  async check(): Promise<void> {
    const { ALERT_WEBHOOK_URL, HEARTBEAT_URL } = this.stores.settings;
    if (!ALERT_WEBHOOK_URL && !HEARTBEAT_URL) return;
    const troubles = await this.readLedger().catch((error): Trouble[] => {
      this.stores.log.warn({ error: safeMessage(error) }, 'the health check could not read the ledger');
      return [{ kind: 'ledger down' }];
    });
    this.checks = [...this.checks, troubles].slice(-CONFIRMING_CHECKS);
    if (ALERT_WEBHOOK_URL) await this.tellNews(ALERT_WEBHOOK_URL);
    if (this.checks.some((check) => check.length)) this.wellChecks = 0;
    else if (HEARTBEAT_URL && this.wellChecks++ % CHECKS_PER_HEARTBEAT === 0) {
      if (!(await this.call('HEARTBEAT_URL', { method: 'GET', url: HEARTBEAT_URL }))) this.wellChecks = 0;
    }
  }

  /** Also ends a request in flight. */
  close(): void {
    this.http.close();
  }

  private async readLedger(): Promise<Trouble[]> {
    const { db } = this.stores.ledger;
    await this.storeTold();
    const first = (await runningWorkers(db)).find(({ canAlert }) => canAlert);
    if (first?.id !== this.workerId) this.sender = undefined;
    else this.sender = { told: (await readState<Told>(db, TOLD)) ?? {}, stored: true };
    return findTroubles(this.stores, this.services);
  }

  /** News that the webhook did not take is still news at the next check. */
  private async tellNews(url: string): Promise<void> {
    const news = this.sender && newsIn(this.checks, this.sender.told);
    if (!news) return;
    const body = JSON.stringify({ text: [news.text, panelAddress(this.stores.settings)].filter(Boolean).join('\n') });
    if (!(await this.call('ALERT_WEBHOOK_URL', { method: 'POST', url, body }))) return;
    this.sender = { told: news.told, stored: false };
    // If the ledger is down, the next check stores it, and logs why it could not.
    await this.storeTold().catch(() => undefined);
  }

  private async storeTold(): Promise<void> {
    if (!this.sender || this.sender.stored) return;
    await writeState(this.stores.ledger.db, TOLD, this.sender.told);
    this.sender.stored = true;
  }

  /** The log names the setting and not the address, which is a secret. */
  private async call(setting: string, request: HttpRequest): Promise<boolean> {
    const exchange = await this.http.send(request);
    if (exchange.kind === 'reply' && exchange.status < 300) return true;
    const reason = exchange.kind === 'reply' ? `HTTP ${exchange.status}` : exchange.reason;
    this.stores.log.warn({ setting, reason }, 'a health call was not taken');
    return false;
  }
}
