/** What a worker sets up in its namespace. Any number of workers may do it at once. */
import { ScheduleAlreadyRunning, type Client } from '@temporalio/client';
import type { Context } from './context';
import { codeOf, WoskError } from '../../activities/platform/errors';
import { ledgerIdentity } from '../../activities/ledger/migrations';
import { readState, writeState } from '../../activities/ledger/state';
import { NOTE_SCHEDULE, noteText, readNote } from '../../activities/protheus/namespace-note';
import { Attribute, TaskQueue } from '../../workflows/contract';
import { ensureSchedule, schedulesOf } from './schedules';

const BOUND = 'bound';
const VALUE_TYPES = { KEYWORD: { code: 2, name: 'Keyword' }, INT: { code: 3, name: 'Int' } };
export const GRPC = {
  invalidArgument: '3',
  notFound: '5',
  alreadyExists: '6',
  permissionDenied: '7',
  unimplemented: '12',
  unauthenticated: '16',
};

type Deps = Pick<Context, 'ledger' | 'services' | 'settings'>;

const allSchedules = ({ services, settings }: Deps) => services.flatMap((service) => schedulesOf(service, settings));

export async function register(client: Client, context: Deps, withSchedules: boolean): Promise<void> {
  await checkNamespace(client);
  await bindLedger(client, (await ledgerIdentity(context.ledger.db)).id);
  if (!(await wasBound(context))) await writeState(context.ledger.db, BOUND, true);
  await addSearchAttributes(client);
  if (!withSchedules) return;
  await Promise.all(allSchedules(context).map((schedule) => ensureSchedule(client, schedule)));
}

/** Whether a namespace has ever taken this ledger for its own. Until one has, it may be a stray, empty one. */
export async function wasBound({ ledger }: Pick<Context, 'ledger'>): Promise<boolean> {
  return (await readState<boolean>(ledger.db, BOUND)) ?? false;
}

/** False once Temporal has lost its data, or someone has deleted a Schedule. */
export async function isRegistered(client: Client, context: Deps): Promise<boolean> {
  const wanted = new Set([NOTE_SCHEDULE, ...allSchedules(context).map(({ scheduleId }) => scheduleId)]);
  for await (const { scheduleId } of client.schedule.list()) wanted.delete(scheduleId);
  return wanted.size === 0;
}

export async function checkNamespace(client: Client): Promise<void> {
  const { namespace } = client.options;
  try {
    await client.workflowService.describeNamespace({ namespace });
  } catch (error) {
    if (codeOf(error) === GRPC.notFound) {
      throw new WoskError(
        `TEMPORAL_NAMESPACE: no such namespace. Run: temporal operator namespace create --namespace ${namespace}`,
      );
    }
    if (![GRPC.permissionDenied, GRPC.unauthenticated].includes(codeOf(error))) throw error;
    throw accessRefused(namespace);
  }
}

export function accessRefused(namespace: string): WoskError {
  return new WoskError(
    `Temporal refuses us the namespace ${namespace}. Check TEMPORAL_API_KEY and the TEMPORAL_TLS settings.`,
  );
}

/** Why this ledger may not be used with the namespace, if it may not. */
export async function ledgerMismatch(client: Client, id: string): Promise<string | undefined> {
  const note = await readNote(client);
  if (!note || note.text.includes(id)) return undefined;
  const { namespace } = client.options;
  return (
    `LEDGER_URL is not the ledger that the namespace ${namespace} has been using, and would forget the cupons in that one. ` +
    `If the change is meant, run: temporal schedule delete --namespace ${namespace} --schedule-id ${NOTE_SCHEDULE}`
  );
}

async function bindLedger(client: Client, id: string): Promise<void> {
  try {
    await client.schedule.create({
      scheduleId: NOTE_SCHEDULE,
      spec: {},
      action: { type: 'startWorkflow', workflowType: 'never-runs', taskQueue: `${TaskQueue.main}-none` },
      state: { paused: true, note: noteText(id) },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const mismatch = await ledgerMismatch(client, id);
    if (mismatch) throw new WoskError(mismatch);
  }
}

type Key = (typeof Attribute)[keyof typeof Attribute];

/** Asks by using each in a query, which needs no operator's rights. */
export async function missingAttributes(client: Client): Promise<Key[]> {
  const missing: Key[] = [];
  for (const key of Object.values(Attribute)) {
    const query = `${key.name} = ${key.type === 'INT' ? '-1' : "'-'"}`;
    await client.workflowService
      .countWorkflowExecutions({ namespace: client.options.namespace, query })
      .catch((error) => {
        if (codeOf(error) !== GRPC.invalidArgument) throw error;
        missing.push(key);
      });
  }
  return missing;
}

export function attributeCommand(namespace: string, keys: readonly Key[]): string {
  const flags = keys.map(({ name, type }) => `--name ${name} --type ${VALUE_TYPES[type].name}`);
  return `temporal operator search-attribute create --namespace ${namespace} ${flags.join(' ')}`;
}

async function addSearchAttributes(client: Client): Promise<void> {
  const missing = await missingAttributes(client);
  if (!missing.length) return;
  const { namespace } = client.options;
  const searchAttributes = Object.fromEntries(missing.map(({ name, type }) => [name, VALUE_TYPES[type].code]));
  try {
    await client.connection.operatorService.addSearchAttributes({ namespace, searchAttributes });
  } catch (error) {
    if (codeOf(error) === GRPC.alreadyExists) return;
    if (![GRPC.permissionDenied, GRPC.unimplemented, GRPC.unauthenticated].includes(codeOf(error))) throw error;
    throw new WoskError(
      `We may not add search attributes to ${namespace}. Have its administrator run:\n  ${attributeCommand(namespace, missing)}`,
    );
  }
}
