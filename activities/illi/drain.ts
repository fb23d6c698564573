import type { Telemetry } from '../platform/telemetry';
import { setImmediate as breathe } from 'node:timers/promises';
import { ACTIVITY_BUDGET_MS, Situacao, type DrainResult } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { messageOf } from '../platform/errors';
import { keptReply } from '../platform/http';
import type { Service } from '../capture/service';
import { backoff, epochOf, timestamp } from '../platform/time';
import { claimDue, nextDue, settle, type Claim, type Result } from './claims';
import type { Illi } from './client';
import { judgeIlli } from './reply';

/** Results are stored this often. Enough items are claimed ahead to keep every sender busy until the next beat. */
const BEAT_MS = 100;
const MOST_CLAIMED = 1000;

/** Sends one service's due items to ILLI. The ledger is written in batches while the requests go on. */
export class Drain {
  private readonly results: Result[] = [];
  private readonly counts = { delivered: 0, failed: 0 };
  private readonly concurrency: number;
  /** Claimed, and with no result yet. */
  private open = 0;
  /** Requests in a row that got no verdict. */
  private unanswered = 0;
  /** So many that nothing more is sent until a probe is answered. */
  private tripped = false;
  private ending: DrainResult['state'] | undefined;
  private onLow: (() => void) | undefined;
  private low = 0;

  constructor(
    private readonly stores: Stores & Telemetry,
    private readonly illi: Illi,
    private readonly service: Service,
  ) {
    this.concurrency = stores.settings.ILLI_CONCURRENCY;
  }

  async run(failedProbes: number, signal: AbortSignal): Promise<DrainResult> {
    // At once, not at the next beat: a request begun after a SIGTERM could outlast the time allowed to stop.
    signal.addEventListener('abort', () => (this.ending ??= 'working'), { once: true });
    const until = Date.now() + ACTIVITY_BUDGET_MS;
    const going = () => !this.ending && !signal.aborted && Date.now() < until;
    try {
      if (failedProbes) await this.probe();
      while (going()) await (this.tripped ? this.probe() : this.pump(going));
    } finally {
      this.ending ??= 'working';
      await this.finish();
    }
    return { ...this.counts, state: this.ending, waitMs: await this.waitMs(failedProbes) };
  }

  /** Tries both ends of the line, so that a run of items that ILLI chokes on does not pass for an outage. */
  private async probe(): Promise<void> {
    await this.finish();
    const { tripped } = this;
    this.tripped = false;
    this.unanswered = 0;
    const tried = (await this.claim(1, 'likeliest')) + (await this.claim(1));
    await this.finish();
    if (this.unanswered === tried && (tried || tripped)) this.ending ??= 'down';
  }

  private async pump(going: () => boolean): Promise<void> {
    let ahead = 2 * this.concurrency;
    while (going() && !this.tripped) {
      // Invalid items on SQLite never reach the event loop, and heartbeats need it.
      await breathe();
      if (this.open < ahead) await this.claim(ahead - this.open);
      const stored = await this.store();
      if (!this.open && !stored && !this.results.length && !this.tripped) this.ending ??= 'idle';
      if (!this.open) continue;
      const started = Date.now();
      await this.beat(this.open > this.concurrency ? Math.max(this.concurrency, this.open / 4) : 0);
      const perBeat = (this.results.length * BEAT_MS) / Math.max(1, Date.now() - started);
      ahead = Math.ceil(Math.min(2 * this.concurrency + 2 * perBeat, 2 * ahead, MOST_CLAIMED + this.concurrency));
    }
  }

  private async claim(count: number, pick?: 'likeliest'): Promise<number> {
    const claims = await claimDue(this.stores, this.service.name, count, pick);
    if (claims === 'paused') {
      this.ending = 'paused';
      return 0;
    }
    this.open += claims.length;
    for (const claim of claims) {
      void this.illi.turn(async () => {
        const sent = this.ending || this.tripped || Date.now() > claim.startBy ? undefined : await this.send(claim);
        this.results.push({ claim, sent });
        if (--this.open <= this.low) this.onLow?.();
      });
    }
    return claims.length;
  }

  private async send({ token, attempt, conteudo }: Claim): Promise<Result['sent']> {
    const { log, events } = this.stores;
    const service = this.service.name;
    const started = Date.now();
    const start = { attempt, startedAt: timestamp(started) };
    const mapped = this.map(conteudo);
    if ('problem' in mapped) {
      this.counts.failed++;
      log.warn({ service, token, cause: 'invalid' }, 'item failed');
      const verdict = { situacao: Situacao.error, cause: 'invalid', message: mapped.problem } as const;
      return { ...start, verdict, durationMs: 0, status: null, request: null, reply: null, mayLandLater: false };
    }

    const { request } = mapped;
    const exchange = await this.illi.post(this.service, request);
    const durationMs = Date.now() - started;
    const verdict = judgeIlli(exchange, this.illi.redact);
    const cause = 'cause' in verdict ? verdict.cause : undefined;
    this.counts[cause ? 'failed' : 'delivered']++;
    this.unanswered = cause === 'unreachable' ? this.unanswered + 1 : 0;
    if (this.unanswered >= Math.max(4, this.concurrency)) this.tripped = true;
    events.emit('attempt', { service, situacao: verdict.situacao, durationMs });
    if (cause) log.warn({ service, token, cause }, 'item failed');
    const mayLandLater =
      exchange.kind === 'lost' || (exchange.kind === 'reply' && [502, 504].includes(exchange.status));
    return { ...start, ...keptReply(exchange, this.illi.redact), verdict, durationMs, request, mayLandLater };
  }

  /** A mapping that throws fails its own row, not the batch. */
  private map(content: string | null): { request: string } | { problem: string } {
    try {
      const mapped = this.service.map(content ?? '');
      return 'body' in mapped ? { request: JSON.stringify(mapped.body) } : mapped;
    } catch (error) {
      return { problem: `Registro ilegível: ${messageOf(error)}` };
    }
  }

  private async store(): Promise<number> {
    const results = [...this.results];
    if (results.length) await settle(this.stores, results);
    // Only now, so that a failed write is tried once more as the drain ends.
    this.results.splice(0, results.length);
    return results.length;
  }

  private async finish(): Promise<void> {
    while (this.open) await this.beat(0);
    await this.store();
  }

  /** Waits one beat, or less if the open claims fall to `low`. */
  private beat(low: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, BEAT_MS);
      this.low = low;
      this.onLow = () => (clearTimeout(timer), resolve());
    });
  }

  private async waitMs(failedProbes: number): Promise<number> {
    const { settings, ledger } = this.stores;
    if (this.ending === 'down') return backoff(failedProbes + 1, settings.RETRY_FIRST, settings.RETRY_MOST);
    const due = this.ending === 'idle' && (await nextDue(ledger.db, this.service.name));
    return due ? Math.max(1, epochOf(due) - Date.now()) : settings.LONGEST_WAIT;
  }
}
