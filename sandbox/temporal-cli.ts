import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, WoskError } from '../activities/platform/errors';

const EXE = process.platform === 'win32' ? '.exe' : '';
const INSTALL_TIMEOUT_MS = 600_000;

/** Puts the CLI somewhere in an empty folder, and gives its path. */
type Installer = (folder: string) => Promise<string>;

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name + EXE)).find(isExecutable);
}

async function fromCondaForge(conda: string, folder: string): Promise<string> {
  const prefix = join(folder, 'env');
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'temporalio-cli'];
  await promisify(execFile)(conda, args, { timeout: INSTALL_TIMEOUT_MS });
  const places = ['bin', 'Library/bin', 'Scripts'].map((bin) => join(prefix, bin, `temporal${EXE}`));
  const path = places.find(isExecutable);
  if (!path) throw new WoskError('the package has no temporal program');
  return path;
}

/** The SDK downloads the CLI only as part of starting a server. */
async function fromSdk(folder: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing');
  const executable = { type: 'cached-download', downloadDir: folder } as const;
  const environment = await TestWorkflowEnvironment.createLocal({ server: { executable, ip: '127.0.0.1' } });
  await environment.teardown();
  const path = (await readdir(folder)).map((name) => join(folder, name)).find(isExecutable);
  if (!path) throw new WoskError('the download left no program');
  return path;
}

async function install(home: string, target: string): Promise<string> {
  const conda = onPath('micromamba') ?? onPath('conda');
  const installers = new Map<string, Installer>();
  if (conda) installers.set('conda-forge', (folder) => fromCondaForge(conda, folder));
  installers.set('temporal.download', fromSdk);

  await mkdir(home, { recursive: true });
  const failures: string[] = [];
  for (const [source, installer] of installers) {
    console.error(`Getting the Temporal CLI from ${source} into ${home}. This happens once.`);
    // The program is renamed into place, so an interrupted install is never taken for a whole one.
    const folder = await mkdtemp(join(home, 'install-'));
    try {
      await rename(await installer(folder), target);
      return target;
    } catch (error) {
      failures.push(`  ${source}: ${messageOf(error).trim()}`);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }
  throw new WoskError(
    [
      'The Temporal CLI is not installed, and could not be fetched:',
      ...failures,
      'Install it ("brew install temporal", or see https://docs.temporal.io/cli), then put it on PATH or set TEMPORAL_CLI.',
    ].join('\n'),
  );
}

/** The path of the Temporal CLI: `TEMPORAL_CLI`, then PATH, then a copy in `.wosk/`, fetched on first use. */
export async function findTemporalCli(): Promise<string> {
  const given = process.env.TEMPORAL_CLI;
  if (given) {
    const path = isExecutable(given) ? resolve(given) : onPath(given);
    if (!path) throw new WoskError(`TEMPORAL_CLI: ${given} is not an executable file`);
    return path;
  }
  const home = resolve('.wosk');
  const own = join(home, `temporal${EXE}`);
  return onPath('temporal') ?? (isExecutable(own) ? own : install(home, own));
}
