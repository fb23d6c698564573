/** Stores the verdict of each POST, and applies a callback that has come already. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Situacao, type Standing, type ZbIds } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { dropNewsOfDelivery } from '../ledger/due';
import { idsOf } from '../ledger/history';
import { findItems } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { batched, GATHER_MS } from '../platform/batched';
import { announce, type Telemetry } from '../platform/telemetry';
import { EARLY_CALLBACK_WAIT_MS, matchCallbacks } from './callbacks';
import { recordPosts, type PostResult } from './record-post';
import type { ProtheusService } from './service';
import { Standings } from './standing';

/** For each of Protheus's threads. A worker's death loses the verdicts that wait, so their number is capped. */
const MOST_WAITING_VERDICTS = 2;

export interface RecorderDeps extends Stores, Telemetry {
  services: readonly ProtheusService[];
  /** Called when a verdict is stored, which may have freed other records or callbacks. */
  onRecorded(): void;
}

interface Ticketed extends ZbIds {
  token: string;
}

export class Recorder {
  private readonly store;
  private readonly match;
  private readonly standings;
  /** Verdicts that the ledger could not take, by attempt. A history's copy has no reply, and its message is masked. */
  private readonly kept = new Map<string, PostResult>();
  private readonly commits = new Set<Promise<unknown>>();

  constructor(private readonly deps: RecorderDeps) {
    this.store = batched((results: PostResult[]) => recordPosts(deps, deps.services, results), GATHER_MS);
    this.match = batched((posts: Ticketed[]) => this.matchAll(posts));
    this.standings = new Standings(deps);
  }

  /** Resolves when few enough verdicts wait for their commit for another record to be claimed. */
  async room(): Promise<void> {
    const most = MOST_WAITING_VERDICTS * this.deps.settings.PROTHEUS_CONCURRENCY;
    while (this.commits.size >= most) await Promise.race(this.commits).catch(() => undefined);
  }

  async record(result: PostResult): Promise<Standing> {
    const { deps } = this;
    const { token, posted } = result;
    const stored = await this.storeWhole(result);
    const ids = idsOf(posted);
    const item = stored && ids ? await this.afterEarlyCallback({ ...ids, token }) : stored;
    if (!item) return { kind: 'not in the ledger' };
    deps.onRecorded();
    const { acao: service, situacao, cause } = item;
    deps.log[cause ? 'warn' : 'info']({ service, token, situacao, cause: cause ?? undefined }, 'posted');
    return this.standings.of(item, ids?.zbId);
  }

  /** A run may never bring its verdict back: Temporal drops the result of a workflow task that has timed out. */
  async storeKeptVerdicts(): Promise<void> {
    if (!this.kept.size) return;
    await Promise.all([...this.kept.values()].map((result) => this.storeWhole(result)));
    this.deps.onRecorded();
  }

  private async storeWhole(result: PostResult): Promise<Item | undefined> {
    const { attempt } = result.posted;
    const whole = this.kept.get(attempt) ?? result;
    const commit = this.store(whole);
    this.commits.add(commit);
    try {
      const stored = await commit;
      this.kept.delete(attempt);
      if (stored) announce('recorded', stored.acao, stored.token);
      return stored;
    } catch (error) {
      if (whole.bodies) this.kept.set(attempt, whole);
      throw error;
    } finally {
      this.commits.delete(commit);
    }
  }

  /** A callback that is put off can be applied as soon as the POSTs in flight are recorded, so it is waited for. */
  private async afterEarlyCallback(post: Ticketed): Promise<Item | undefined> {
    for (const until = Date.now() + EARLY_CALLBACK_WAIT_MS; ; await sleep(GATHER_MS)) {
      const { item, isPutOff } = await this.match(post);
      if (!isPutOff || Date.now() > until) return item;
    }
  }

  private async matchAll(posts: readonly Ticketed[]) {
    const { ledger, services } = this.deps;
    const tickets = posts.map(({ zbFilial, zbId }) => ({ filial: zbFilial, id: zbId }));
    const { putOff } = await matchCallbacks(this.deps, services, { tickets });
    const items = await findItems(
      ledger.db,
      posts.map(({ token }) => token),
    );
    const delivered = [...items.values()].filter(({ situacao, wake_at }) => situacao === Situacao.success && wake_at);
    await dropNewsOfDelivery(
      ledger.db,
      delivered.map(({ token }) => token),
    );
    return posts.map(({ token }) => ({ item: items.get(token), isPutOff: putOff.includes(token) }));
  }
}
