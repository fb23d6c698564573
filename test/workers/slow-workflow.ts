import { workflowInfo } from '@temporalio/workflow';

/** To the SDK, code that runs for long and a process that is frozen look the same. */
export async function keepsTheThread(ms) {
  const { now } = workflowInfo().unsafe;
  for (const until = now() + ms; now() < until;);
  return 'finished';
}
