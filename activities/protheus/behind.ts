/** Tells whether the ledger is behind its namespace, as after a restore. A worker asks as it starts. */
import { Situacao, tokenIn } from '../../workflows/contract';
import {
  completeSince,
  markBehind,
  markIfBehind,
  readBehind,
  readClaimCount,
  type Behind,
} from '../ledger/claim-count';
import { itemsWith } from '../ledger/items';
import { epochOf } from '../platform/time';
import { runsOf } from './lost-runs';
import { readNote } from './namespace-note';
import type { RunDeps } from './older-runs';
import type { ProtheusService } from './service';

/** The newest are listed first, and a ledger that has forgotten any run has forgotten those. */
const MOST_RUNS = 200;

/** Marks a ledger that is behind, and gives the mark. */
export async function findBehind(deps: RunDeps, services: readonly ProtheusService[]): Promise<Behind | undefined> {
  const { db } = deps.ledger;
  await markIfBehind(db, (await readNote(deps.temporal))?.claims ?? 0);
  // The count of claims misses the last moments before a crash, and what an earlier release posted.
  for (const service of services) {
    if (await hasForgottenRun(deps, service)) await markBehind(db, (await readClaimCount(db)).count);
  }
  return readBehind(db);
}

/** Whether a run has completed whose record the ledger does not show as delivered. */
async function hasForgottenRun({ temporal, ledger }: RunDeps, service: ProtheusService): Promise<boolean> {
  const since = new Date(epochOf(await completeSince(ledger.db))).toISOString();
  const query = `${runsOf(service)} AND ExecutionStatus = 'Completed' AND CloseTime > '${since}'`;
  const tokens = new Set<string>();
  for await (const { workflowId } of temporal.workflow.list({ query, pageSize: MOST_RUNS })) {
    if (tokens.add(tokenIn(workflowId)).size === MOST_RUNS) break;
  }
  const items = await itemsWith(ledger.db, 'token', [...tokens], ['situacao', 'forced']);
  // Only an operator's `--force` takes a delivered record back.
  return items.filter(({ situacao, forced }) => situacao === Situacao.success || forced).length < tokens.size;
}
