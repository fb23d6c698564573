import { randomUUID } from 'node:crypto';
import { until } from './until';

/** Every string in a structure, with bytes, and so a history's payloads, read as text. */
export function textOf(value): string {
  if (ArrayBuffer.isView(value)) return Buffer.from(value as Uint8Array).toString();
  return value && typeof value === 'object' ? Object.entries(value).flat().map(textOf).join(' ') : String(value);
}

export const eventsOf = async (run) => (await run.fetchHistory()).events;
export const statusOf = async (run) => (await run.describe()).status.name;

/** What the Web UI shows under User Metadata. */
export const metadataOf = (run) => run.query('__temporal_workflow_metadata');
export const shows = (run, text) =>
  until(async () => expect((await metadataOf(run)).currentDetails).toMatch(text) ?? true);

/** Waits until the run has ended, or has no task to do and a timer running. */
export function rests(run) {
  return until(async () => {
    const { status, raw } = await run.describe();
    if (status.name !== 'RUNNING') return run;
    if (raw.pendingWorkflowTask || raw.pendingActivities.length) return false;
    const events = await eventsOf(run);
    const count = (attributes) => events.filter((event) => event[attributes]).length;
    const stopped = count('timerFiredEventAttributes') + count('timerCanceledEventAttributes');
    return count('timerStartedEventAttributes') > stopped && run;
  });
}

/** The ids of the events that the Web UI offers to reset to. */
export async function resetPoints(run) {
  return (await eventsOf(run))
    .filter((event) => event.workflowTaskCompletedEventAttributes)
    .map(({ eventId }) => eventId);
}

/** The Web UI's Reset, which by default applies the later signals again. Gives the new run. */
export async function reset(client, { workflowId, runId }, workflowTaskFinishEventId) {
  const started = await client.workflowService.resetWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId, runId },
    workflowTaskFinishEventId,
    requestId: randomUUID(),
  });
  return client.workflow.getHandle(workflowId, started.runId);
}
