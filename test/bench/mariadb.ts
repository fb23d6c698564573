import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { freePort } from '../../sandbox/ports';
import { until } from '../support/until';

/** A MariaDB of the benchmark's own, on loopback and with its defaults, so each commit is flushed. */
export async function startMariadb() {
  const [folder, port] = [await mkdtemp(join(tmpdir(), 'wosk-mariadb-')), await freePort()];
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const options = ['--no-defaults', `--user=${userInfo().username}`, `--datadir=${folder}/data`];
  execFileSync('mariadb-install-db', [...options, '--skip-test-db'], { env, stdio: 'ignore' });
  const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${folder}/socket`, '--skip-grant-tables'];
  const server = spawn('mariadbd', [...options, ...address], { env, stdio: 'ignore' });
  const url = `mysql://bench@127.0.0.1:${port}/mysql`;
  await until(async () => (await (await createConnection(url)).end(), true));
  async function stop() {
    server.kill();
    await once(server, 'exit');
    await rm(folder, { recursive: true, force: true });
  }
  return { url, stop };
}
