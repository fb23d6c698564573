import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';
import { findTemporalCli } from '../../sandbox/temporal';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk, spawnWosk } from '../support/wosk';
import { hasOpenssl, startGateway } from '../workers/temporal-gateway';

(hasOpenssl ? describe : describe.skip)('behind mTLS and an API key, with no right to operate', () => {
  let stack, gateway, env;
  beforeAll(async () => {
    stack = await startStack({ worker: false });
    gateway = await startGateway(stack.temporal.address, 'test-api-key');
    env = { ...stack.env, ...gateway.env };
  });
  afterAll(() => stack.stop().finally(gateway.close));

  test('a wrong API key stops the start, and is not taken for an outage', async () => {
    const worker = spawnWosk(['worker'], { ...env, TEMPORAL_API_KEY: 'another-key' });
    stack.workers.push(worker);
    await until(() => worker.child.exitCode !== null || /waiting for Temporal/.test(worker.output.stdout));
    const { status, stdout, stderr } = await worker.stop();
    expect(stdout).not.toContain('waiting for Temporal');
    expect([status, stderr]).toEqual([1, expect.stringContaining('TEMPORAL_API_KEY')]);
    expect(stdout + stderr).not.toContain('another-key');
  });

  test('refused search attributes give a command that works, and then the worker delivers', async () => {
    const { status, stderr } = await runWosk(['worker'], env);
    expect(status).toBe(1);
    const args = /temporal (operator search-attribute create .*)/.exec(stderr)[1].split(' ');
    await promisify(execFile)(await findTemporalCli(), [...args, '--address', stack.temporal.address]);

    await stack.startWorker([], gateway.env);
    await insertCupons(stack.linx, [sampleCupom({ doc: '000001' })]);
    await stack.reaches('01SD0001-000001', 2);
  });

  test('a command reaches Temporal with the same settings, and not without its certificate', async () => {
    const anonymous = { ...env, TEMPORAL_TLS_CLIENT_CERT_PATH: '', TEMPORAL_TLS_CLIENT_KEY_PATH: '' };
    expect(await runWosk(['capture', 'LojaCliente'], env)).toMatchObject({ status: 0, stderr: '' });
    expect(await runWosk(['capture', 'LojaCliente'], anonymous)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('TEMPORAL_ADDRESS'),
    });
  });
});
