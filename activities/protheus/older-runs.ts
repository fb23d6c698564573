/** A run that an earlier release began cannot go on under this code. It is ended, and started again from the ledger. */
import {
  WorkflowNotFoundError,
  type Client,
  type WorkflowExecutionInfo,
  type WorkflowHandle,
} from '@temporalio/client';
import { defaultPayloadConverter, fromPayloadsAtIndex } from '@temporalio/common';
import { MEMO, Situacao, TaskQueue, tokenIn, type Unrecorded } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { markToRestart } from '../ledger/due';
import { findItems } from '../ledger/items';
import { recordPosts } from './record-post';
import type { ProtheusService } from './service';

export interface RunDeps extends Pick<Stores, 'ledger' | 'settings'> {
  temporal: Client;
}

export type ListedRun = Pick<WorkflowExecutionInfo, 'workflowId' | 'runId' | 'taskQueue' | 'memo'>;

const REASON = 'wosk was upgraded, and starts this run again from the ledger. Nothing is posted twice.';

export const isOlderRun = ({ memo }: ListedRun): boolean => Number(memo?.shape ?? 1) < MEMO.shape;

/** Only a record's run needs marking: a job starts again by its Schedule, and ILLI's delivery when a record is due. */
export async function restartOlderRun(deps: RunDeps, services: readonly ProtheusService[], listed: ListedRun) {
  const run = deps.temporal.workflow.getHandle(listed.workflowId, listed.runId);
  const token = listed.taskQueue === TaskQueue.protheus ? tokenIn(listed.workflowId) : undefined;
  try {
    if (token) await saveVerdict(deps, services, token, run);
    await run.terminate(REASON);
  } catch (error) {
    // The list lags, and another worker may be doing the same.
    if (!(error instanceof WorkflowNotFoundError)) throw error;
  }
  if (token) await markToRestart(deps.ledger.db, [token]);
}

/** A verdict that came while the ledger was down is in the run's history alone. Shape 1 has it as a result. */
async function saveVerdict(deps: RunDeps, services: readonly ProtheusService[], token: string, run: WorkflowHandle) {
  const item = (await findItems(deps.ledger.db, [token])).get(token);
  if (item?.situacao !== Situacao.sending) return;
  for (const { activityTaskCompletedEventAttributes: completed } of (await run.fetchHistory()).events ?? []) {
    const result = fromPayloadsAtIndex<Unrecorded | undefined>(defaultPayloadConverter, 0, completed?.result?.payloads);
    if (result?.kind === 'unrecorded') await recordPosts(deps, services, [{ token, posted: result.posted }]);
  }
}
