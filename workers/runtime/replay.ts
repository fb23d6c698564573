/** Replays a live namespace's histories against this build. It only reads, and holds one history at a time. */
import { WorkflowNotFoundError, type Client, type HistoryAndWorkflowId } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { codeOf, messageOf, WoskError } from '../../activities/platform/errors';
import { isOlderRun } from '../../activities/protheus/older-runs';
import * as workflows from '../../workflows';
import { WORKFLOW_BUNDLE } from './bundle';
import { createLog } from '../setup/log';
import { checkNamespace, GRPC } from '../setup/registration';
import { installRuntime } from './task-queues';
import { OUR_RUNS } from './upgrade';

export interface ReplayPlan {
  query?: string;
  limit?: number;
}

export interface ReplayReport {
  replayed: number;
  failed: number;
  /** The first of those that failed. */
  failures: { workflowId: string; runId: string; error: string }[];
  /** Open runs of an earlier release, which a worker of this one ends and starts again. */
  restarted: number;
  /** The limit left runs unchecked. */
  limited: boolean;
}

const CLOSED_OF_EACH_TYPE = 100;
const NAMED_FAILURES = 1000;

async function* list(client: Client, filter: string, most = Infinity) {
  let left = most;
  try {
    for await (const run of client.workflow.list({ query: `${OUR_RUNS} AND (${filter})`, pageSize: 100 })) {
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
  const report: ReplayReport = { replayed: 0, failed: 0, failures: [], restarted: 0, limited: false };

  async function* histories(): AsyncGenerator<HistoryAndWorkflowId> {
    for await (const run of chosenRuns(client, query)) {
      const { workflowId, runId } = run;
      if (isOlderRun(run)) {
        if (run.status.name === 'RUNNING') report.restarted++;
        continue;
      }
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
