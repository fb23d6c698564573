/** Carries the ledger's `due_at` and `wake_at` to Temporal. A row keeps either until its workflow has been told. */
import type { Client } from '@temporalio/client';
import { partition } from 'es-toolkit';
import pLimit from 'p-limit';
import type { Stores } from '../capture/stores';
import { heldBranches, turnFor } from '../delivery/hold-rules';
import { readBehind } from '../ledger/claim-count';
import { anyDue, dueForTrial, moveTime, oldestDue, type DueFilter } from '../ledger/due';
import { readGate } from '../ledger/gate';
import type { Streaks } from '../ledger/holds';
import type { LedgerDb } from '../ledger/tables';
import { timestamp } from '../platform/time';
import type { Admission } from './admission';
import type { Probe } from './probe';
import type { RestoreGuard } from './restore-guard';
import { RUN_COLUMNS, tellRun, type RunItem } from './runs';
import type { ProtheusService } from './service';

const BATCH = { columns: RUN_COLUMNS, limit: 100 };
const CALLS_AT_ONCE = 8;
/** Temporal refuses a workflow id that was used less than a second ago. */
const RETRY_MS = 1000;

export interface DispatcherDeps extends Pick<Stores, 'ledger' | 'settings'> {
  services: readonly ProtheusService[];
  temporal: Client;
  admission: Admission;
  probe: Probe;
  guard: RestoreGuard;
  stopping: AbortSignal;
}

interface Batch {
  column: 'due_at' | 'wake_at';
  pick(tx: LedgerDb): Promise<RunItem[]>;
  /** Says whether it told the item's workflow. One that it did not stays due. */
  tell(item: RunItem): Promise<boolean>;
}

export class Dispatcher {
  /** When this process last saw that something could not be sent. */
  lastHeldAt = Date.now();
  private readonly calls = pLimit(CALLS_AT_ONCE);

  constructor(private readonly deps: DispatcherDeps) {}

  /** Tells workflows of what has changed in their items. No pause or hold stops that. */
  async tellNews(): Promise<void> {
    const { ledger, services, guard, stopping } = this.deps;
    for (const service of services) {
      const filter = { acao: service.name };
      while (!stopping.aborted && (await anyDue(ledger.db, 'wake_at', filter))) {
        await guard.compare();
        if (await readBehind(ledger.db)) return;
        const pick = (tx: LedgerDb) => oldestDue(ledger, tx, 'wake_at', filter, BATCH);
        await this.dispatch({ column: 'wake_at', pick, tell: (item) => this.tell(service, item) });
      }
    }
  }

  /** Gives due items their turn, a batch of each service at a time, as far as pauses and holds allow. */
  async giveTurns(): Promise<void> {
    for (let given = 1; given > 0 && !this.deps.stopping.aborted;) {
      given = 0;
      for (const service of this.deps.services) given += await this.giveTurnsTo(service);
    }
  }

  private async giveTurnsTo(service: ProtheusService): Promise<number> {
    const { ledger, guard } = this.deps;
    const acao = service.name;
    const gate = await readGate(ledger.db);
    if (gate === 'closed' || gate.all?.hold || heldBranches(gate).length) this.lastHeldAt = Date.now();
    if (gate === 'closed' || turnFor(gate, null, Date.now()) === 'held') return 0;
    if (!(await anyDue(ledger.db, 'due_at', { acao }))) return 0;
    await guard.compare();
    if (await readBehind(ledger.db)) return 0;

    const others = { acao, exceptBranches: heldBranches(gate) };
    const trials = branchesOnTrial(gate).map((branch) => ({ acao, branch }));
    if (gate.all?.hold) {
      for (const filter of [others, ...trials]) if (await this.giveTrial(service, filter)) break;
      return 0;
    }
    for (const filter of trials) await this.giveTrial(service, filter);
    return (await anyDue(ledger.db, 'due_at', others)) ? this.giveTurnsInOrder(service, others) : 0;
  }

  private giveTurnsInOrder(service: ProtheusService, filter: DueFilter): Promise<number> {
    const { ledger, admission, stopping } = this.deps;
    const heldBefore = this.lastHeldAt;
    return this.dispatch({
      column: 'due_at',
      pick: (tx) => oldestDue(ledger, tx, 'due_at', filter, BATCH),
      tell: async (item) => {
        await admission.enter(item.token);
        const stillOpen = this.lastHeldAt === heldBefore && !stopping.aborted;
        const told = stillOpen && (await this.tell(service, item));
        if (!told) admission.leave(item.token);
        return told;
      },
    });
  }

  /** Says whether there was an item to try. The probe comes first, so that an outage adds to no workflow's history. */
  private async giveTrial(service: ProtheusService, filter: DueFilter): Promise<boolean> {
    const { ledger, probe } = this.deps;
    if (!(await anyDue(ledger.db, 'due_at', filter))) return false;
    if (await probe.run()) return true;
    const pick = (tx: LedgerDb) => dueForTrial(ledger, tx, filter, RUN_COLUMNS);
    await this.dispatch({ column: 'due_at', pick, tell: (item) => this.tell(service, item) });
    return true;
  }

  private async tell(service: ProtheusService, item: RunItem): Promise<true> {
    await this.calls(() => tellRun(this.deps.temporal, this.deps.ledger.db, service, item));
    return true;
  }

  /** The batch's time is moved ahead first, so that other workers leave its rows alone unless this one dies. */
  private async dispatch(batch: Batch): Promise<number> {
    const { ledger, settings } = this.deps;
    const { column } = batch;
    const from = timestamp(Date.now() + settings.CLAIM_MARGIN);
    const tokensOf = (items: readonly RunItem[]) => items.map(({ token }) => token);
    const items = await ledger.transaction(async (tx) => {
      const picked = await batch.pick(tx);
      await moveTime(tx, column, tokensOf(picked), { to: from });
      return picked;
    });

    const outcomes = await Promise.allSettled(items.map((item) => batch.tell(item)));
    const [told, untold] = partition(items, (_, i) => outcomes[i]?.status === 'fulfilled' && outcomes[i].value);
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    await moveTime(ledger.db, column, tokensOf(told), { from, to: null });
    await moveTime(ledger.db, column, tokensOf(untold), { from, to: timestamp(Date.now() + (failure ? RETRY_MS : 0)) });
    if (failure && !told.length) throw failure.reason;
    return told.length;
  }
}

const branchesOnTrial = (gate: Streaks): string[] =>
  heldBranches(gate).filter((branch) => turnFor(gate, branch, Date.now()) === 'trial');
