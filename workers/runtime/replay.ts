/** Replays a live namespace's histories against this build. It only reads, and holds one history at a time. */
import { WorkflowNotFoundError, type Client, type HistoryAndWorkflowId } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { codeOf, messageOf, WoskError } from '../../activities/platform/errors';
import * as workflows from '../../workflows';
import { TaskQueue } from '../../workflows/contract';
import { WORKFLOW_BUNDLE } from './bundle';
import { createLog } from '../setup/context';
import { checkNamespace, GRPC } from '../setup/registration';
import { installRuntime } from './task-queues';

export interface ReplayPlan {
  query?: string;
  limit?: number;
}

export interface ReplayReport {
  replayed: number;
  failed: number;
  /** The first of those that failed. */
  failures: { workflowId: string; runId: string; error: string }[];
  /** The limit left runs unchecked. */
  limited: boolean;
}

const CLOSED_OF_EACH_TYPE = 100;
const NAMED_FAILURES = 1000;
/** By task queue and not by type, so that an open run of a workflow that this build has dropped fails. */
const OURS = `TaskQueue IN ('${TaskQueue.main}', '${TaskQueue.protheus}')`;

async function* list(client: Client, filter: string, most = Infinity) {
  let left = most;
  try {
    for await (const run of client.workflow.list({ query: `${OURS} AND (${filter})`, pageSize: 100 })) {
      yield run;
      if (--left === 0) return;
    }
  } catch (error) {
    const { cause } = error as Error;
    throw codeOf(cause) === GRPC.invalidArgument ? new WoskError(`--query: ${messageOf(cause)}`) : error;
  }
}

/** A deploy can break only open runs. Closed ones show the paths that open runs will take before it. */
async function* chosenRuns(client: Client, query?: string) {
  if (query) return yield* list(client, query);
  yield* list(client, `ExecutionStatus = 'Running'`);
  for (const type of Object.keys(workflows)) {
    yield* list(client, `WorkflowType = '${type}' AND ExecutionStatus != 'Running'`, CLOSED_OF_EACH_TYPE);
  }
}

export async function replayRuns(client: Client, { query, limit = Infinity }: ReplayPlan): Promise<ReplayReport> {
  const report: ReplayReport = { replayed: 0, failed: 0, failures: [], limited: false };

  async function* histories(): AsyncGenerator<HistoryAndWorkflowId> {
    for await (const { workflowId, runId } of chosenRuns(client, query)) {
      report.limited = report.replayed >= limit;
      if (report.limited) return;
      try {
        const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
        // Until a worker has taken a step there is nothing to disagree with.
        if (history.events?.some((event) => event.workflowTaskCompletedEventAttributes)) yield { workflowId, history };
      } catch (error) {
        // Retention may remove a run between the list and the read.
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      }
    }
  }

  await checkNamespace(client);
  installRuntime(createLog('silent', 2));
  const results = Worker.runReplayHistories({ workflowBundle: { codePath: WORKFLOW_BUNDLE } }, histories());
  // A failed replay is yielded, not thrown.
  for await (const { workflowId, runId, error } of results) {
    report.replayed++;
    if (error && ++report.failed <= NAMED_FAILURES) report.failures.push({ workflowId, runId, error: error.message });
  }
  return report;
}
