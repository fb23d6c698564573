import { execFile, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** The last release: what users upgrade from. */
export const RELEASE = '8a19c4d';

const ROOT = join(__dirname, '../..');
const run = promisify(execFile);

export const hasRelease = spawnSync('git', ['cat-file', '-e', `${RELEASE}^{commit}`], { cwd: ROOT }).status === 0;
export const NO_RELEASE = `needs a git checkout whose history has ${RELEASE}`;

/** Builds the release once, under `.wosk/`, where it finds this checkout's `node_modules`. Gives its command. */
export async function releasedWosk(): Promise<string> {
  const folder = join(ROOT, '.wosk', `release-${RELEASE}`);
  const command = join(folder, 'dist/workers/cli/main.js');
  if (existsSync(command)) return command;

  await mkdir(join(ROOT, '.wosk'), { recursive: true });
  const draft = await mkdtemp(`${folder}-`);
  try {
    await run('git', ['archive', '--output', join(draft, 'source.tar'), RELEASE], { cwd: ROOT });
    await run('tar', ['-xf', 'source.tar'], { cwd: draft });
    await run('npm', ['run', 'build'], { cwd: draft });
    // Another test may have finished the same build meanwhile.
    await rename(draft, folder).catch((error) => existsSync(command) || Promise.reject(error));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return command;
}
