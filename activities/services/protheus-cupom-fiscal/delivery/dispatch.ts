import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { Attribute, CUPOM_SERVICE, Signal, Situacao, TaskQueue, WorkflowId } from '../../../../workflows/contract';
import type { cupomDelivery } from '../../../../workflows/cupom-delivery';
import type { Stores } from '../../../capture/stores';
import { getItem, itemPages, partsOfItem } from '../../../ledger/items';
import { isClosed, type Item } from '../../../ledger/tables';
import { timestamp } from '../../../platform/time';
import { keyOf, labelOf } from '../cupom';
import { Pacer } from './pacer';

const COLUMNS = ['token', 'partes', 'situacao', 'cause', 'due_at'] as const;
type Due = Pick<Item, (typeof COLUMNS)[number]>;

const BATCH = 100;
const STARTS_AT_ONCE = 8;
const OPEN = [Situacao.pending, Situacao.sending, Situacao.suspended, Situacao.error, Situacao.awaitingCallback];

export const workflowIdOf = (item: Pick<Item, 'token' | 'partes'>): string =>
  WorkflowId.cupom(labelOf(partsOfItem(item)), item.token);

/** Carries the ledger's `due_at` to Temporal. A row stays due until its workflow has been started or signalled. */
export class CupomDispatcher {
  private readonly limit = pLimit(STARTS_AT_ONCE);
  readonly pacer = new Pacer();

  /** `temporal` is on the worker's own connection, so a first task goes straight to this process's worker. */
  constructor(
    private readonly stores: Stores,
    private readonly temporal: Client,
  ) {}

  async dispatchDue(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const until = timestamp(Date.now() + this.stores.settings.CLAIM_MARGIN);
      const items = await this.lease(until);
      if (!items.length) return;
      const outcomes = await Promise.allSettled(items.map((item) => this.limit(() => this.tell(item))));
      const told = items.filter((_, i) => outcomes[i]?.status === 'fulfilled').map(({ token }) => token);
      // A row made due again meanwhile no longer holds the lease's time, and stays due.
      const done = this.stores.ledger.db.updateTable('wosk_queue').set({ due_at: null }).where('due_at', '=', until);
      if (told.length) await done.where('token', 'in', told).execute();
      const failure = outcomes.find((outcome) => outcome.status === 'rejected');
      if (failure && !told.length) throw failure.reason;
    }
  }

  /** Restarts the open cupons whose run was cancelled, terminated or lost. The ledger is the truth. */
  async restartOrphans(signal: AbortSignal): Promise<number> {
    const { db } = this.stores.ledger;
    const running = new Set<string>();
    const until = timestamp();
    const query = `WorkflowType = 'cupomDelivery' AND ExecutionStatus = 'Running'`;
    for await (const { workflowId } of this.temporal.workflow.list({ query })) {
      if (signal.aborted) return 0;
      running.add(workflowId);
    }
    const isOrphan = (item: Due) => !item.due_at && !isClosed(item) && !running.has(workflowIdOf(item));
    // The list lags. A run that it missed is still open, and refuses the start, or has just closed its row.
    const restart = async ({ token }: Due) => {
      const item = await getItem(db, token);
      return !signal.aborted && isOrphan(item) && this.start(item);
    };
    const outcomes: PromiseSettledResult<boolean>[] = [];
    for (const situacao of OPEN) {
      for await (const page of itemPages(db, { acao: CUPOM_SERVICE, situacao, until }, COLUMNS)) {
        outcomes.push(...(await Promise.allSettled(page.filter(isOrphan).map((item) => this.limit(restart, item)))));
      }
    }
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
    return outcomes.filter((outcome) => outcome.status === 'fulfilled' && outcome.value).length;
  }

  /** Pushes `due_at` ahead, so that another worker leaves these rows alone unless this one dies. */
  private lease(until: string): Promise<Due[]> {
    const { ledger } = this.stores;
    return ledger.transaction(async (tx) => {
      const due = tx
        .selectFrom('wosk_queue')
        .select(COLUMNS)
        .where('acao', '=', CUPOM_SERVICE)
        .where('due_at', '<=', timestamp());
      const items = await ledger.locking(due.orderBy('due_at').limit(BATCH)).execute();
      const tokens = items.map(({ token }) => token);
      const push = tx.updateTable('wosk_queue').set({ due_at: until }).where('token', 'in', tokens);
      if (tokens.length) await push.execute();
      return items;
    });
  }

  private async tell(item: Due): Promise<void> {
    if (item.situacao === Situacao.pending && (await this.pacer.inStep(item.token, () => this.start(item)))) return;
    try {
      await this.temporal.workflow.getHandle(workflowIdOf(item)).signal(Signal.recheck);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      if (!isClosed(item) && !(await this.start(item))) throw error;
    }
  }

  private async start(item: Due): Promise<boolean> {
    const { filial, doc, serie } = keyOf(partsOfItem(item));
    try {
      await this.temporal.workflow.start<typeof cupomDelivery>('cupomDelivery', {
        workflowId: workflowIdOf(item),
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
