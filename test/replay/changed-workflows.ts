/** The same change to the cupom's workflow, a pause before its first step, made in two ways. */
import { patched, sleep, workflowInfo } from '@temporalio/workflow';
import { cupomDelivery as current } from '../../workflows';

export async function cupomDelivery(input: { token: string }) {
  if (workflowInfo().workflowId.startsWith('unguarded') || patched('pause-first')) await sleep('1h');
  return current(input);
}
