import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startTemporal } from '../../sandbox/temporal';

async function withClient(address, work) {
  const connection = await Connection.connect({ address });
  return work(new Client({ connection, namespace: 'shop' })).finally(() => connection.close());
}

test('a server on a file is started again on its port, with its workflows, and leaves no process', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'wosk-temporal-'));
  const options = { file: join(folder, 'temporal.db'), namespaces: ['shop'] };
  const first = await startTemporal(options);
  await withClient(first.address, (client) => client.workflow.start('any', { taskQueue: 'q', workflowId: 'kept' }));
  await expect(startTemporal({ port: first.port })).rejects.toThrow(`could not start on ${first.address}`);
  await first.stop();
  expect(() => process.kill(first.pid, 0)).toThrow('ESRCH');

  const second = await startTemporal({ ...options, port: first.port, ui: true });
  try {
    const { status } = await withClient(second.address, (client) => client.workflow.getHandle('kept').describe());
    expect(status.name).toBe('RUNNING');
    expect((await fetch(second.uiUrl)).status).toBe(200);
  } finally {
    await second.stop();
    rmSync(folder, { recursive: true });
  }
});
