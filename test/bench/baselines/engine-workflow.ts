import { proxyLocalActivities } from '@temporalio/workflow';

const { check, post } = proxyLocalActivities({ startToCloseTimeout: '1m' });

export async function emptyCupom(id) {
  await check();
  await post(id);
}
