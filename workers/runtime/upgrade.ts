/** What a worker does, each time that it starts, with what an earlier release or earlier settings left behind. */
import pLimit from 'p-limit';
import type { WorkerContext } from '../../activities';
import { endWaits } from '../../activities/delivery/hold';
import { judgeAgain } from '../../activities/protheus/not-understood';
import { isOlderRun, restartOlderRun, type ListedRun } from '../../activities/protheus/older-runs';
import { isProtheusService } from '../../activities/protheus/service';
import { TaskQueue } from '../../workflows/contract';

const CALLS_AT_ONCE = 16;

/** By task queue and not by type, so that a workflow that this build has dropped counts too. */
export const OUR_RUNS = `TaskQueue IN ('${TaskQueue.main}', '${TaskQueue.protheus}')`;

/** Call before polling, as this code cannot replay those runs. */
export async function restartOlderRuns(context: WorkerContext): Promise<void> {
  const { temporal, stopping, log } = context;
  const older: ListedRun[] = [];
  for await (const run of temporal.workflow.list({ query: `${OUR_RUNS} AND ExecutionStatus = 'Running'` })) {
    const { workflowId, runId, taskQueue } = run;
    if (isOlderRun(run)) older.push({ workflowId, runId, taskQueue });
  }
  const services = context.allServices.filter(isProtheusService);
  const restart = async (run: ListedRun) => stopping.aborted || restartOlderRun(context, services, run);
  const limit = pLimit(CALLS_AT_ONCE);
  await Promise.all(older.map((run) => limit(restart, run)));
  if (older.length) log.info({ runs: older.length }, 'restarted the runs of an earlier release');
}

/** A worker is restarted to give it a corrected password, which is then tried at once. */
export async function retryRefusedLogin({ ledger }: Pick<WorkerContext, 'ledger'>): Promise<void> {
  await ledger.transaction((tx) => endWaits(ledger, tx, 'protheus', 'login refused'));
}

/** A worker is restarted to give it a mended contract, which may understand what the last one did not. */
export async function applyMendedContract(context: WorkerContext): Promise<void> {
  const understood = await judgeAgain(context, context.allServices.filter(isProtheusService), context.stopping);
  if (understood) context.log.info({ understood }, 'PROTHEUS_CONTRACT now understands stored replies or callbacks');
}
