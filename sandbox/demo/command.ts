import { fork } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { WoskError } from '../../activities/platform/errors';
import type { World } from './world';

/** Runs `wosk` against the demo and gives what it printed, unless it ends with another status. */
export async function wosk({ launcher, signal }: World, args: string[], status = 0): Promise<string> {
  const child = fork(launcher, args, { signal, execArgv: [], stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
  const [printed, problem] = await Promise.all([
    child.stdout && text(child.stdout),
    child.stderr && text(child.stderr),
    once(child, 'exit'),
  ]);
  if (child.exitCode !== status) throw new WoskError(`wosk ${args.join(' ')} ended with ${child.exitCode}: ${problem}`);
  return printed ?? '';
}
