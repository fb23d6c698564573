import { ScheduleNotFoundError, type Client } from '@temporalio/client';
import type { Service } from '../../activities/capture/service';
import { readBehind, readClaimCount } from '../../activities/ledger/claim-count';
import type { Ledger } from '../../activities/ledger/ledger';
import { readNote } from '../../activities/protheus/namespace-note';
import type { Settings } from '../../activities/platform/settings';
import { TaskQueue } from '../../workflows/contract';
import { attributeCommand, checkNamespace, ledgerMismatch, missingAttributes } from '../setup/registration';
import { schedulesOf } from '../setup/schedules';
import { withTemporal } from '../setup/temporal';
import { error, ok, orOk, skipped, warning, type Examination, type Note } from './examination';
import type { FoundLedger } from './ledger';

const QUEUE_TYPE = { workflow: 1, activity: 2 };
const FIX = 'Check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, the API key or TLS settings, and that the server is up.';

export async function examineTemporal(
  exam: Examination,
  settings: Settings,
  services: readonly Service[],
  found: FoundLedger,
): Promise<void> {
  const check = (name: string, work: (client: Client) => Promise<Note | Note[]>) =>
    exam.check(name, FIX, () => withTemporal(work));
  const reached = await check('Temporal', async (client) => {
    await checkNamespace(client);
    return ok(`Connected to the namespace ${client.options.namespace}.`);
  });
  if (!reached) return exam.note('Temporal', skipped('Its attributes, Schedules and workers were not checked.'));
  await check('search attributes', attributeNote);
  await check('ledger binding', (client) => bindingNote(client, found));
  await check('Schedules', (client) => scheduleNotes(client, settings, services));
  await check('workers', (client) => pollerNotes(client, services));
}

async function attributeNote(client: Client): Promise<Note> {
  const missing = await missingAttributes(client);
  if (!missing.length) return ok('All are registered.');
  const fix = `A worker adds them if it may. Otherwise run: ${attributeCommand(client.options.namespace, missing)}`;
  return warning(`Missing: ${missing.map(({ name }) => name).join(', ')}.`, fix);
}

async function bindingNote(client: Client, { id, ledger }: FoundLedger): Promise<Note> {
  if (id === undefined) return skipped('The ledger could not be read.');
  const mismatch = await ledgerMismatch(client, id ?? 'a ledger not yet created');
  if (mismatch) return error(mismatch, 'Point LEDGER_URL at the ledger that the workers have been using.');
  if (!ledger || !(await isBehind(client, ledger))) return ok('The namespace is bound to no other ledger.');
  return error(
    'The ledger is behind what this namespace has seen, as after a restore or a copy, so no cupom is posted.',
    'Point LEDGER_URL at the newest ledger. If this one is all that is left, run: wosk settle-ledger',
  );
}

/** The namespace is read first: a running worker counts a claim in the ledger before it tells Temporal. */
async function isBehind(client: Client, { db }: Ledger): Promise<boolean> {
  const seen = (await readNote(client))?.claims ?? 0;
  return seen > (await readClaimCount(db)).count || (await readBehind(db)) !== undefined;
}

async function scheduleNotes(client: Client, settings: Settings, services: readonly Service[]): Promise<Note[]> {
  const notes: Note[] = [];
  const missing: string[] = [];
  for (const { scheduleId } of services.flatMap((service) => schedulesOf(service, settings))) {
    try {
      if (!(await client.schedule.getHandle(scheduleId).describe()).state.paused) continue;
      const toggle = `temporal schedule toggle --unpause --namespace ${client.options.namespace}`;
      notes.push(warning(`${scheduleId} is paused.`, `Run: ${toggle} --schedule-id ${scheduleId}`));
    } catch (thrown) {
      if (!(thrown instanceof ScheduleNotFoundError)) throw thrown;
      missing.push(scheduleId);
    }
  }
  if (missing.length) notes.push(warning(`Missing: ${missing.join(', ')}.`, 'Start a worker with the capture role.'));
  return orOk(notes, 'All exist, and none is paused.');
}

async function pollerNotes(client: Client, services: readonly Service[]): Promise<Note[]> {
  const queues = services.flatMap(({ name, destination }) => [
    TaskQueue.capture(name),
    destination === 'illi' ? TaskQueue.illi(name) : TaskQueue.protheus,
  ]);
  const idle: string[] = [];
  for (const name of new Set([TaskQueue.main, ...queues])) {
    const { pollers } = await client.workflowService.describeTaskQueue({
      namespace: client.options.namespace,
      taskQueue: { name },
      taskQueueType: name === TaskQueue.main ? QUEUE_TYPE.workflow : QUEUE_TYPE.activity,
    });
    if (!pollers.length) idle.push(name);
  }
  if (!idle.length) return [ok('Each task queue was polled in the last few minutes.')];
  return [warning(`No worker polls ${idle.join(', ')}.`, 'Start "wosk worker", with every role and service covered.')];
}
