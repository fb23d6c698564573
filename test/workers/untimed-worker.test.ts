import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { startTemporal } from '../../sandbox/temporal';
import { UntimedWorker } from '../../workers/runtime/untimed-worker';

test("workflow code is not cut short at the SDK's five seconds", async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const temporal = await startTemporal();
  const connection = await NativeConnection.connect({ address: temporal.address });
  try {
    const taskQueue = 'slow';
    const workflowsPath = require.resolve('./slow-workflow');
    const worker = await UntimedWorker.create({ connection, taskQueue, workflowsPath });
    const options = { taskQueue, workflowId: 'slow', args: [5200], workflowRunTimeout: '20s' };
    const result = worker.runUntil(new Client({ connection }).workflow.execute('keepsTheThread', options));
    expect(await result).toBe('finished');
  } finally {
    await connection.close();
    await temporal.stop();
  }
}, 60_000);
