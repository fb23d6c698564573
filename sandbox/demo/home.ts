/** A demo's folder: its settings, and a `wosk` that can see no others. */
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';

/** All that the demo's processes keep of the caller's environment. */
const KEPT = ['PATH', 'HOME', 'USER', 'TZ', 'TERM', 'TMPDIR', 'SystemRoot'];

export async function createHome(): Promise<string> {
  const parent = resolve('.wosk');
  await mkdir(parent, { recursive: true });
  return mkdtemp(join(parent, 'demo-'));
}

/** Writes a script that runs the program at `main` with these settings alone, and gives its path. */
export async function writeLauncher(home: string, main: string, settings: Record<string, string>): Promise<string> {
  // These stand in for the user's Temporal profiles, and for the `.env` of the current folder.
  const own = { ...settings, TEMPORAL_CONFIG_FILE: join(home, 'temporal.toml'), WOSK_ENV_FILE: join(home, '.env') };
  await writeFile(own.TEMPORAL_CONFIG_FILE, '[profile.default]\n');
  await writeFile(own.WOSK_ENV_FILE, '');
  const launcher = join(home, 'wosk');
  const script = `#!/usr/bin/env node
const kept = Object.entries(process.env).filter(([name]) => ${JSON.stringify(KEPT)}.includes(name));
process.env = { ...Object.fromEntries(kept), ...${JSON.stringify(own, null, 2)} };
// A process that the demo started ends with it, even if the demo is killed.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL')).channel?.unref();
require(${JSON.stringify(main)});
`;
  await writeFile(launcher, script, { mode: 0o755 });
  // The script has no extension, and the project around it may be made of ES modules.
  await writeFile(join(home, 'package.json'), '{ "type": "commonjs" }\n');
  return launcher;
}
