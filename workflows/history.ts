import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import { MEMO } from './contract';

const MOST_EVENTS = 500;

/** Goes on in a new run once the history is long, so that a wait of months stays cheap to replay. */
export async function continueIfLong(input: object): Promise<void> {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  if (continueAsNewSuggested || historyLength > MOST_EVENTS) await makeContinueAsNewFunc({ memo: MEMO })(input);
}
