/** Temporal's own limit: a workflow of wosk's shape, two local activities, that does nothing. Started as wosk does. */
import { randomUUID } from 'node:crypto';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import { serveParent } from '../child';

const AT_ONCE = 16;

void serveParent(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
  const client = new Client({ connection });
  const posting = new Map();
  const worker = await Worker.create({
    connection,
    taskQueue: 'engine',
    workflowsPath: require.resolve('./engine-workflow'),
    activities: { check: async () => {}, post: async (id) => posting.get(id)() },
  });
  void worker.run();

  const limit = pLimit(AT_ONCE);
  async function run() {
    const workflowId = randomUUID();
    const posted = new Promise((resolve) => posting.set(workflowId, resolve));
    await client.workflow.start('emptyCupom', {
      taskQueue: 'engine',
      workflowId,
      args: [workflowId],
      requestEagerStart: true,
    });
    await posted;
  }
  const answer = async ({ count }) => void (await Promise.all(Array.from({ length: count }, () => limit(run))));
  return { answer };
});
