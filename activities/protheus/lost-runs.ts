/** The ledger is right, so a record whose run was cancelled, terminated, lost or unable to replay gets a new one. */
import { Attribute, FINAL_CAUSES, Situacao, TaskQueue, tokenIn } from '../../workflows/contract';
import { markToRestart } from '../ledger/due';
import { tokensWithFollowUps } from '../ledger/follow-ups';
import { isClosed } from '../ledger/item-state';
import { itemPages, itemsWith } from '../ledger/items';
import { readState, writeState } from '../ledger/state';
import { paced } from '../platform/paced';
import { timestamp } from '../platform/time';
import { isOlderRun, restartOlderRun, type RunDeps } from './older-runs';
import type { ProtheusService } from './service';
import { runStateOf, wakeStaleRuns, type RunState } from './stale-runs';

/** Temporal lists a run this long after it has started or closed, at worst. */
const LISTING_LAG_MS = 5000;
const NOT_DELIVERED = Object.values(Situacao).filter((situacao) => situacao !== Situacao.success);

const CAUSE = Attribute.cause.name;
const NO_FINAL_CAUSE = `(${CAUSE} IS NULL OR ${CAUSE} NOT IN (${FINAL_CAUSES.map((cause) => `'${cause}'`).join()}))`;
/** A list filter for the runs that did not end as their own code would end them. */
const CUT_SHORT = `(ExecutionStatus IN ('Terminated', 'Canceled') OR (ExecutionStatus = 'Failed' AND ${NO_FINAL_CAUSE}))`;

/** A list filter for the runs that deliver this service's records. */
export const runsOf = ({ name }: ProtheusService): string =>
  `TaskQueue = '${TaskQueue.protheus}' AND ${Attribute.service.name} = '${name}'`;

/** Marks them for the dispatcher, which starts no run where the last one already agrees with the ledger. */
export async function restartLostRuns(deps: RunDeps, service: ProtheusService, signal?: AbortSignal) {
  const { db } = deps.ledger;
  /** By token. */
  async function runsWhere(filter: string): Promise<Map<string, RunState>> {
    const runs = new Map<string, RunState>();
    for await (const run of deps.temporal.workflow.list({ query: `${runsOf(service)} AND ${filter}` })) {
      // A Reset can bring back a run of an earlier release at any time.
      if (run.status.name === 'RUNNING' && isOlderRun(run)) await restartOlderRun(deps, [service], run);
      else runs.set(tokenIn(run.workflowId), runStateOf(run));
    }
    return runs;
  }

  const state = `lost runs/${service.name}`;
  const started = Date.now();
  const lastLook = new Date(((await readState<number>(db, state)) ?? started) - LISTING_LAG_MS).toISOString();
  const running = await runsWhere(`ExecutionStatus = 'Running'`);
  const cutShort = await runsWhere(`${CUT_SHORT} AND CloseTime >= '${lastLook}'`);

  // A verdict may have come since a run was cut short, and a delivered record may have follow-ups left.
  const unfinished = await itemsWith(
    db,
    'token',
    [...cutShort.keys(), ...(await tokensWithFollowUps(db))],
    ['token', 'acao'],
  );
  const lost = new Set(unfinished.filter(({ acao }) => acao === service.name).map(({ token }) => token));
  for (const situacao of NOT_DELIVERED) {
    const range = { acao: service.name, situacao, until: timestamp(started) };
    for await (const page of paced(itemPages(db, range, ['situacao', 'cause', 'due_at', 'wake_at']), signal)) {
      for (const item of page) if (!isClosed(item) && !item.due_at && !item.wake_at) lost.add(item.token);
    }
  }
  const tokens = [...lost].filter((token) => !running.has(token));
  await markToRestart(db, tokens);
  await writeState(db, state, started);
  await wakeStaleRuns(deps, running, timestamp(started - LISTING_LAG_MS));
  return tokens.length;
}
