/** The worker ends when it cannot start and when it is told to, whatever is wrong around it. */
import { cp, mkdtemp, rm, stat, symlink, truncate } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { range } from 'es-toolkit';
import { startBlackBox } from '../support/stack';
import { until } from '../support/until';
import { spawnWosk, WOSK } from '../support/wosk';

let stack, folder;
beforeAll(async () => {
  stack = await startBlackBox({ worker: false, env: { HTTP_PORT: '0' }, protheus: { auth: 'oauth2' } });
  folder = await mkdtemp(join(tmpdir(), 'wosk-damaged-'));
});
afterAll(() => stack.stop().finally(() => rm(folder, { recursive: true })));

test('a start that fails on a truncated workflow bundle names the file, and ends', async () => {
  const installed = join(dirname(WOSK), '../../..');
  for (const name of ['dist', 'package.json']) await cp(join(installed, name), join(folder, name), { recursive: true });
  await symlink(join(installed, 'node_modules'), join(folder, 'node_modules'));
  const bundle = join(folder, 'dist/workflow-bundle.js');
  await truncate(bundle, Math.floor((await stat(bundle)).size / 10));

  const worker = spawnWosk(['worker'], stack.env, join(folder, 'dist/workers/cli/main.js'));
  stack.workers.push(worker);
  await until(() => worker.child.exitCode !== null);
  expect(await worker.done).toMatchObject({ status: 1, stderr: expect.stringContaining('workflow-bundle') });
});

test('SIGTERM with a hung Protheus ends the worker within PROTHEUS_TIMEOUT and CLAIM_MARGIN', async () => {
  const [timeoutMs, marginMs] = [6000, 4000];
  const settings = { PROTHEUS_AUTH: 'oauth2', PROTHEUS_TIMEOUT: `${timeoutMs}ms`, CLAIM_MARGIN: `${marginMs}ms` };
  const worker = await stack.startWorker([], settings);
  stack.protheus.script(({ key }) => (key || stack.protheus.posts.size ? { kind: 'hang' } : undefined));
  await stack.sell(...range(10).map((n) => ({ doc: String(n + 1) })));
  await until(() => stack.protheus.posts.size > 0);

  const signalled = Date.now();
  expect((await worker.stop()).status).toBe(0);
  expect(Date.now() - signalled).toBeLessThan(timeoutMs + marginMs);
  const sending = stack.ledger.db.selectFrom('wosk_queue').select('chave').where('situacao', '=', 1);
  expect(await sending.execute()).toEqual([]);
});
