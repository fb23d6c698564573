import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { Attribute, CUPOM_SERVICE, Signal, Situacao, TaskQueue, WorkflowId } from '../../../../workflows/contract';
import type { cupomDelivery } from '../../../../workflows/cupom-delivery';
import type { Context } from '../../../context';
import { itemPages, partsOfItem } from '../../../ledger/items';
import { isClosed, type Item } from '../../../ledger/tables';
import { timestamp } from '../../../time';
import { keyOf, labelOf } from '../cupom';

const COLUMNS = ['token', 'partes', 'situacao', 'cause', 'due_at'] as const;
type Due = Pick<Item, (typeof COLUMNS)[number]>;

const BATCH = 100;
const STARTS_AT_ONCE = 8;
/** The longest that a start waits for its cupom to be picked up. Behind a slow Protheus, starts still go on. */
const PACE_MS = 250;
const OPEN = [Situacao.pending, Situacao.sending, Situacao.suspended, Situacao.error, Situacao.awaitingCallback];

export const workflowIdOf = (item: Pick<Item, 'token' | 'partes'>): string =>
  WorkflowId.cupom(labelOf(partsOfItem(item)), item.token);

/** Carries the ledger's `due_at` to Temporal. A row stays due until its workflow has been started or signalled. */
export class CupomDispatcher {
  private readonly limit = pLimit(STARTS_AT_ONCE);
  /** Set where this process also posts cupons: the starts that wait for theirs to be picked up. */
  private pacing: Map<string, () => void> | undefined;

  /** `temporal` is on the worker's own connection, so a first task goes straight to this process's worker. */
  constructor(
    private readonly context: Context,
    private readonly temporal: Client,
  ) {}

  /**
   * Keeps starts in step with this process's sender, which calls the result with each cupom that it picks up.
   * A task that finds a free slot is handed straight over; one that does not costs Temporal three more writes.
   */
  keepPace(): (token: string) => void {
    const pacing = (this.pacing = new Map<string, () => void>());
    return (token) => pacing.get(token)?.();
  }

  async dispatchDue(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const until = timestamp(Date.now() + this.context.settings.CLAIM_MARGIN);
      const items = await this.lease(until);
      if (!items.length) return;
      const outcomes = await Promise.allSettled(items.map((item) => this.limit(() => this.tell(item))));
      const told = items.filter((_, i) => outcomes[i]?.status === 'fulfilled').map(({ token }) => token);
      // A row made due again meanwhile no longer holds the lease's time, and stays due.
      const done = this.context.ledger.db.updateTable('wosk_queue').set({ due_at: null }).where('due_at', '=', until);
      if (told.length) await done.where('token', 'in', told).execute();
      const failure = outcomes.find((outcome) => outcome.status === 'rejected');
      if (failure && !told.length) throw failure.reason;
    }
  }

  /** Restarts the open cupons whose run was cancelled, terminated or lost. The ledger is the truth. */
  async restartOrphans(): Promise<number> {
    const running = new Set<string>();
    const until = timestamp();
    const query = `WorkflowType = 'cupomDelivery' AND ExecutionStatus = 'Running'`;
    for await (const { workflowId } of this.temporal.workflow.list({ query })) running.add(workflowId);
    let restarted = 0;
    for (const situacao of OPEN) {
      for await (const page of itemPages(this.context.ledger.db, { acao: CUPOM_SERVICE, situacao, until }, COLUMNS)) {
        const orphans = page.filter((item) => !item.due_at && !isClosed(item) && !running.has(workflowIdOf(item)));
        // The list lags. A run that it missed is open, or has completed, and either way is not started again.
        const started = await Promise.all(
          orphans.map((item) => this.limit(() => this.start(item, 'ALLOW_DUPLICATE_FAILED_ONLY'))),
        );
        restarted += started.filter(Boolean).length;
      }
    }
    return restarted;
  }

  /** Pushes `due_at` ahead, so that another worker leaves these rows alone unless this one dies. */
  private lease(until: string): Promise<Due[]> {
    const { ledger } = this.context;
    return ledger.transaction(async (tx) => {
      const due = tx
        .selectFrom('wosk_queue')
        .select(COLUMNS)
        .where('acao', '=', CUPOM_SERVICE)
        .where('due_at', '<=', timestamp());
      const items = await ledger.locking(due.orderBy('due_at').limit(BATCH)).execute();
      const tokens = items.map(({ token }) => token);
      if (tokens.length)
        await tx.updateTable('wosk_queue').set({ due_at: until }).where('token', 'in', tokens).execute();
      return items;
    });
  }

  private async tell(item: Due): Promise<void> {
    if (item.situacao === Situacao.pending && (await this.startInStep(item))) return;
    try {
      await this.temporal.workflow.getHandle(workflowIdOf(item)).signal(Signal.recheck);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      if (!isClosed(item) && !(await this.start(item))) throw error;
    }
  }

  private async startInStep(item: Due): Promise<boolean> {
    const { pacing } = this;
    if (!pacing) return this.start(item);
    let timer: NodeJS.Timeout | undefined;
    const pickedUp = new Promise<void>((resolve) => {
      pacing.set(item.token, resolve);
      timer = setTimeout(resolve, PACE_MS);
    });
    try {
      const started = await this.start(item);
      if (started) await pickedUp;
      return started;
    } finally {
      clearTimeout(timer);
      pacing.delete(item.token);
    }
  }

  private async start(item: Due, workflowIdReusePolicy?: 'ALLOW_DUPLICATE_FAILED_ONLY'): Promise<boolean> {
    const { filial, doc, serie } = keyOf(partsOfItem(item));
    try {
      await this.temporal.workflow.start<typeof cupomDelivery>('cupomDelivery', {
        workflowId: workflowIdOf(item),
        workflowIdReusePolicy,
        taskQueue: TaskQueue.protheus,
        args: [{ token: item.token }],
        requestEagerStart: true,
        staticSummary: `Cupom ${doc}, série ${serie}, filial ${filial}`,
        typedSearchAttributes: [
          { key: Attribute.service, value: CUPOM_SERVICE },
          { key: Attribute.situacao, value: item.situacao },
          { key: Attribute.branch, value: filial },
          { key: Attribute.document, value: doc },
        ],
      });
      return true;
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
  }
}
