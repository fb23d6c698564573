import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, openSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { sampleCliente } from '../../sandbox/linx/samples';
import { insertClientes } from '../../sandbox/linx/store';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { WOSK } from '../support/wosk';

let stack, worker;
beforeAll(async () => (stack = await startStack({ worker: false })));
afterEach(() => worker.kill('SIGKILL'));
afterAll(() => stack.stop());

const request = (path) => fetch(stack.url + path, { signal: AbortSignal.timeout(5000) });

async function startLoggingTo(stdout) {
  const env = { PATH: process.env.PATH, ...stack.env, LOG_LEVEL: 'debug' };
  worker = spawn(process.execPath, [WOSK, 'worker'], { cwd: tmpdir(), env, stdio: ['ignore', stdout, 'ignore'] });
  await until(() => request('/healthz').then(({ ok }) => ok));
}

async function deliversAndStops(n) {
  const cliente = sampleCliente(n);
  await insertClientes(stack.linx, [cliente]);
  await stack.reaches(cliente.CODIGO_CLIENTE, 2);
  worker.kill('SIGTERM');
  expect(await once(worker, 'exit')).toEqual([0, null]);
}

(existsSync('/dev/full') ? test : test.skip)(
  'with a full disk under its log, a worker delivers and stops',
  async () => {
    await startLoggingTo(openSync('/dev/full', 'w'));
    await deliversAndStops(1);
  },
);

test('with a log that nobody reads, a worker answers, delivers and stops', async () => {
  await startLoggingTo('pipe');
  // A line each, which is more than the pipe and this process's buffer hold.
  for (let round = 0; round < 60; round++) {
    await Promise.all(Array.from({ length: 50 }, () => request('/docs/json').then((reply) => reply.arrayBuffer())));
  }
  await deliversAndStops(2);
});

test('once the reader is back, one line says how many were dropped', async () => {
  const script = `const log = require(${JSON.stringify(join(WOSK, '../../setup/log.js'))}).createLog('info', 1);
    for (let i = 0; i < 1000; i++) log.info('x'.repeat(10_000));
    console.error('written');`;
  worker = spawn(process.execPath, ['-e', script]);
  await once(worker.stderr, 'data');
  const lines = (await text(worker.stdout))
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const last = lines.pop();
  expect(last).toMatchObject({ level: 'warn', lines: 1000 - lines.length });
});
