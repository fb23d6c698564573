/** The workflow's first step: is there anything that keeps this record from being posted? */
import { Situacao, type Ready, type Standing } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { isClosed, mayBeInProtheus, stateOf } from '../ledger/item-state';
import { findItems, partsOfItem, updateItems, type Changes } from '../ledger/items';
import type { Ledger } from '../ledger/ledger';
import type { Item } from '../ledger/tables';
import { batched, batchedLookUp, GATHER_MS } from '../platform/batched';
import { epochOf, timestamp } from '../platform/time';
import { assess, GONE, hasObstacle, leftLinx, type Assessment, type Obstacle } from './assess';
import { matchCallbacks } from './callbacks';
import { isClaimable } from './claim';
import { lookUpProtheus, storeFound } from './evidence';
import { expire, isOverdue } from './record-post';
import { serviceOf, type ProtheusService } from './service';
import { revisionOf, Standings } from './standing';

const CHANGED = { kind: 'changed' } as const;

export interface CheckerDeps extends Stores {
  services: readonly ProtheusService[];
  /** When this process last saw that nothing could be sent. What was pending then has waited. */
  lastHeldAt(): number;
}

/** An item as it was assessed, which may be a newer version than the one that was asked about. */
type Assessed = readonly [Item, Assessment];
type Obstructed = readonly [seen: Item, Obstacle];

export class Checker {
  private readonly read;
  private readonly assessors;
  private readonly storeObstacle;
  private readonly standings;

  constructor(private readonly deps: CheckerDeps) {
    this.read = batchedLookUp((tokens: string[]) => findItems(deps.ledger.db, tokens), GATHER_MS);
    this.storeObstacle = batched((obstacles: Obstructed[]) => storeObstacles(deps.ledger, obstacles));
    this.standings = new Standings(deps);
    const assessorOf = (service: ProtheusService) => batched((items: Item[]) => this.assessAfresh(service, items));
    this.assessors = new Map(deps.services.map((service) => [service, assessorOf(service)]));
  }

  async check(token: string): Promise<Ready | Standing> {
    const { deps } = this;
    const stored = await this.read(token);
    if (!stored) return { kind: 'not in the ledger' };
    const service = serviceOf(deps.services, stored);
    if (isOverdue(stored)) {
      await matchCallbacks(deps, deps.services);
      await expire(deps, service, token);
      return CHANGED;
    }
    if (stateOf(stored).kind === 'outcome unknown') {
      const parts = partsOfItem(stored);
      if ((await lookUpProtheus(deps, service, [parts])).has(parts)) return this.found(service, stored);
    }
    const assessor = this.assessors.get(service);
    if (!assessor || isClosed(stored) || mayBeInProtheus(stored)) return this.standings.of(stored);

    const [item, assessment] = await assessor(stored);
    switch (assessment.kind) {
      case 'ready':
        return { kind: 'ready', revision: revisionOf(item) };
      case 'in Protheus':
        return this.found(service, item);
      case 'not now':
        return this.stopped(item, assessment.obstacle);
    }
  }

  private async found(service: ProtheusService, item: Item): Promise<Standing> {
    const [delivered] = await storeFound(this.deps, service, [item]);
    return delivered ? this.standings.of(delivered) : CHANGED;
  }

  private async stopped(seen: Item, obstacle: Obstacle): Promise<Standing> {
    const item = await this.storeObstacle([seen, obstacle]);
    // A blocker that was delivered during this check found nobody to wake.
    const awaited = item?.situacao === Situacao.suspended && item.blocker_token;
    const arrived = awaited && (await this.read(awaited))?.situacao === Situacao.success;
    return item && !arrived ? this.standings.of(item) : CHANGED;
  }

  /** The flag hides later corrections from capture, so a record that has waited at all is read from LINX again. */
  private async assessAfresh(service: ProtheusService, stored: Item[]): Promise<Assessed[]> {
    const { deps } = this;
    const waited = stored.filter((item) => this.hasWaited(item));
    const current = waited.length ? await service.reread(deps, waited) : undefined;
    const changedOf = (item: Item) => current?.get(item.token)?.filter(({ digest }) => digest !== item.digest) ?? [];
    const changed = waited.filter((item) => changedOf(item).length);
    await service.enqueue(deps, changed.flatMap(changedOf), 'changed');
    const rewritten = await findItems(
      deps.ledger.db,
      changed.map(({ token }) => token),
    );

    const items = stored.map((item) => rewritten.get(item.token) ?? item);
    const assessments = await assess(deps, service, items);
    return stored.map((before, i) => {
      const item = items[i] ?? before;
      const isStillThere = current?.get(item.token)?.some(({ digest }) => digest === item.digest);
      const hasLeft = waited.includes(before) && item.version === before.version && !isStillThere && !item.duplicate_of;
      return [item, hasLeft ? leftLinx(service) : (assessments[i] as Assessment)];
    });
  }

  private hasWaited(item: Item): boolean {
    const freshSince = Math.max(Date.now() - this.deps.settings.RECHECK_INTERVAL, this.deps.lastHeldAt());
    return stateOf(item).kind !== 'pending' || item.digest === GONE || epochOf(item.data) <= freshSince;
  }
}

/** Gives each item as it is now, or nothing for one that has changed since it was seen. */
function storeObstacles(ledger: Ledger, obstacles: readonly Obstructed[]): Promise<(Item | undefined)[]> {
  return ledger.transaction(async (tx) => {
    const items = await findItems(
      tx,
      obstacles.map(([{ token }]) => token),
      ledger,
    );
    const updates: [string, Changes][] = [];
    const stored = obstacles.map(([seen, obstacle]) => {
      const item = items.get(seen.token);
      if (!isClaimable(item, revisionOf(seen))) return undefined;
      items.delete(item.token);
      const isNew = !hasObstacle(item, obstacle);
      const changes = { ...(isNew && { ...obstacle, data: timestamp() }), due_at: null };
      if (isNew || item.due_at) updates.push([item.token, changes]);
      return { ...item, ...changes };
    });
    await updateItems(tx, updates);
    return stored;
  });
}
