import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** `TEST_WOSK` names another build's command, to see a test of `startBlackBox` fail on an earlier release. */
export const WOSK = process.env.TEST_WOSK ?? join(__dirname, '../../dist/workers/cli/main.js');

/** Starts the built command, away from any `.env`, with only the given settings. */
export function spawnWosk(args, env, script = WOSK) {
  const { PATH, HOME, TZ, TEMPORAL_CLI } = process.env;
  const child = spawn(process.execPath, [script, ...args], {
    cwd: tmpdir(),
    env: { PATH, HOME, TZ, TEMPORAL_CLI, ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const done = once(child, 'close').then(([status]) => ({ status, ...output }));
  const stop = (signal = 'SIGTERM') => (child.kill(signal as NodeJS.Signals), done);
  return { child, output, done, stop };
}

export const runWosk = (args, env, script?) => spawnWosk(args, env, script).done;
