/** The workflow's first step: is there anything that keeps this record from being posted? */
import { Situacao, type Ready, type Standing } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { isClosed, mayBeInProtheus, stateOf } from '../ledger/item-state';
import { findItems, getItem, partsOfItem, updateItem, withItem } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { batched } from '../platform/batched';
import { epochOf, timestamp } from '../platform/time';
import { assess, GONE, hasObstacle, leftLinx, type Assessment, type Obstacle } from './assess';
import { matchCallbacks } from './callbacks';
import { lookUpProtheus, storeFound } from './evidence';
import { expire, isOverdue } from './record-post';
import { serviceOf, type ProtheusService } from './service';
import { revisionOf, standingOf } from './standing';

const CHANGED = { kind: 'changed' } as const;
/** Checks wait this long to share their queries. */
const GATHER_MS = 25;

export interface CheckerDeps extends Stores {
  services: readonly ProtheusService[];
  /** When this process last saw that nothing could be sent. What was pending then has waited. */
  lastHeldAt(): number;
}

/** An item as it was assessed, which may be a newer version than the one that was asked about. */
type Assessed = readonly [Item, Assessment];

export class Checker {
  private readonly read;
  private readonly assessors;

  constructor(private readonly deps: CheckerDeps) {
    this.read = batched(async (tokens: string[]) => {
      const items = await findItems(deps.ledger.db, tokens);
      return tokens.map((token) => items.get(token));
    }, GATHER_MS);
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
    if (!assessor || isClosed(stored) || mayBeInProtheus(stored)) return standingOf(deps, service, stored);

    const [item, assessment] = await assessor(stored);
    switch (assessment.kind) {
      case 'ready':
        return { kind: 'ready', revision: revisionOf(item) };
      case 'in Protheus':
        return this.found(service, item);
      case 'not now':
        return this.stopped(service, item, assessment.obstacle);
    }
  }

  private async found(service: ProtheusService, item: Item): Promise<Standing> {
    const [delivered] = await storeFound(this.deps, service, [item]);
    return delivered ? standingOf(this.deps, service, delivered) : CHANGED;
  }

  private async stopped(service: ProtheusService, seen: Item, obstacle: Obstacle): Promise<Standing> {
    const { ledger } = this.deps;
    const item = await withItem(ledger, seen.token, async (tx, item) => {
      if (revisionOf(item) !== revisionOf(seen) || isClosed(item) || mayBeInProtheus(item)) return undefined;
      if (hasObstacle(item, obstacle)) return item.due_at ? updateItem(tx, item, { due_at: null }) : item;
      return updateItem(tx, item, { ...obstacle, due_at: null, data: timestamp() });
    });
    // A blocker that was delivered during this check found nobody to wake.
    const awaited = item?.situacao === Situacao.suspended && item.blocker_token;
    const arrived = awaited && (await getItem(ledger.db, awaited)).situacao === Situacao.success;
    return item && !arrived ? standingOf(this.deps, service, item) : CHANGED;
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
