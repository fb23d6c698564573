/** Starts and signals the workflows of a Protheus service. */
import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError, type Client } from '@temporalio/client';
import { capitalize } from 'es-toolkit';
import { Attribute, MEMO, Signal, TaskQueue } from '../../workflows/contract';
import type { protheusDelivery } from '../../workflows/protheus/delivery';
import { unfinishedFollowUps } from '../ledger/follow-ups';
import { stateOf } from '../ledger/item-state';
import { itemsWith, partsOfItem } from '../ledger/items';
import type { Item, LedgerDb } from '../ledger/tables';
import { numberOf, workflowIdOf, type ProtheusService } from './service';

export const RUN_COLUMNS = ['token', 'partes', 'situacao', 'cause', 'branch', 'wake_signal'] as const;
export type RunItem = Pick<Item, (typeof RUN_COLUMNS)[number]>;

/** Tells an item's run to read the ledger again. Where none is open, starts one, unless the last one says all. */
export async function tellRun(temporal: Client, db: LedgerDb, service: ProtheusService, item: RunItem): Promise<void> {
  const isLikelyNew = stateOf(item).kind === 'pending' && !item.wake_signal;
  if (isLikelyNew && (await start(temporal, service, item))) return;
  try {
    await temporal.workflow.getHandle(workflowIdOf(service, item)).signal(item.wake_signal ?? Signal.recheck);
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    const [current] = await itemsWith(db, 'token', [item.token], RUN_COLUMNS);
    if (!current || (await lastRunAgrees(temporal, db, service, current))) return;
    // A run that someone else has just started may have read the ledger too early. The caller tries again.
    if (!(await start(temporal, service, current))) throw error;
  }
}

/** Whether the item's newest run ended as the ledger says that the item did. */
async function lastRunAgrees(
  temporal: Client,
  db: LedgerDb,
  service: ProtheusService,
  item: RunItem,
): Promise<boolean> {
  const state = stateOf(item);
  if (state.kind !== 'delivered' && state.kind !== 'failed') return false;
  try {
    const { status, typedSearchAttributes } = await temporal.workflow.getHandle(workflowIdOf(service, item)).describe();
    if (state.kind === 'failed') {
      return status.name === 'FAILED' && typedSearchAttributes.get(Attribute.cause) === state.cause;
    }
    return status.name === 'COMPLETED' && !(await unfinishedFollowUps(db, [item.token])).length;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}

/** Says whether it started a run. It does not where one is open. */
async function start(temporal: Client, service: ProtheusService, item: RunItem): Promise<boolean> {
  const { workflowType = 'protheusDelivery', source } = service.definition;
  const [, doc, serie] = source.numberParts ? numberOf(service, partsOfItem(item)) : [];
  const name = [capitalize(service.noun.one), doc].filter(Boolean).join(' ');
  try {
    await temporal.workflow.start<typeof protheusDelivery>(workflowType, {
      workflowId: workflowIdOf(service, item),
      taskQueue: TaskQueue.protheus,
      args: [{ token: item.token }],
      memo: MEMO,
      // The client is on the worker's own connection, so the first task goes straight to this process.
      requestEagerStart: true,
      staticSummary: [name, serie !== undefined && `série ${serie}`, `filial ${item.branch}`]
        .filter(Boolean)
        .join(', '),
      typedSearchAttributes: [
        { key: Attribute.service, value: service.name },
        { key: Attribute.situacao, value: item.situacao },
        { key: Attribute.branch, value: item.branch ?? '' },
        ...(doc === undefined ? [] : [{ key: Attribute.document, value: doc }]),
      ],
    });
    return true;
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
    throw error;
  }
}
