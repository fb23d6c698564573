/**
 * An open run can miss a change of its row. A restore takes the row away. Or a worker that had stalled stores a claim or
 * a verdict after Temporal has given its task to another. Such a run shows what the ledger no longer says, and is told
 * to look.
 */
import { WorkflowNotFoundError, type WorkflowExecutionInfo } from '@temporalio/client';
import { chunk } from 'es-toolkit';
import { Attribute, Signal, Situacao } from '../../workflows/contract';
import { readBehind } from '../ledger/claim-count';
import { itemsWith } from '../ledger/items';
import type { Item } from '../ledger/tables';
import type { Timestamp } from '../platform/time';
import type { RunDeps } from './older-runs';
import { isOverdue } from './record-post';

/** What the list of workflows shows of a run. */
export const runStateOf = ({ workflowId, typedSearchAttributes }: WorkflowExecutionInfo) => ({
  workflowId,
  situacao: typedSearchAttributes.get(Attribute.situacao),
  cause: typedSearchAttributes.get(Attribute.cause) ?? null,
});
export type RunState = ReturnType<typeof runStateOf>;

const COLUMNS = ['token', 'situacao', 'cause', 'data', 'due_at', 'wake_at', 'expires_at'] as const;

function isStale(run: RunState, item: Pick<Item, (typeof COLUMNS)[number]> | undefined, listedAt: Timestamp): boolean {
  if (!item) return true;
  const isBeingPosted = item.situacao === Situacao.sending && !isOverdue(item);
  const isMoving = isBeingPosted || item.due_at || item.wake_at || item.data > listedAt;
  return !isMoving && (run.situacao !== item.situacao || run.cause !== item.cause);
}

/** `running` is by token, and shows each run as it was at `listedAt` or later. */
export async function wakeStaleRuns(
  { ledger, temporal }: RunDeps,
  running: ReadonlyMap<string, RunState>,
  listedAt: Timestamp,
): Promise<void> {
  // Until it is settled, this may be a stray copy of the ledger that those runs belong to.
  if (await readBehind(ledger.db)) return;
  for (const runs of chunk([...running], 500)) {
    const tokens = runs.map(([token]) => token);
    const items = new Map((await itemsWith(ledger.db, 'token', tokens, COLUMNS)).map((item) => [item.token, item]));
    for (const [token, run] of runs) {
      if (!isStale(run, items.get(token), listedAt)) continue;
      try {
        await temporal.workflow.getHandle(run.workflowId).signal(Signal.recheck);
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      }
    }
  }
}
