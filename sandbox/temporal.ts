import { spawn, type ChildProcess } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { WoskError } from '../activities/platform/errors';
import { freePort, LOOPBACK } from './ports';
import { findTemporalCli } from './temporal-cli';

export { findTemporalCli };

export interface TemporalOptions {
  port?: number;
  /** Serves the Web UI. On when `uiPort` is given. */
  ui?: boolean;
  uiPort?: number;
  /** Keeps the server's data in this SQLite file, and not in memory. */
  file?: string;
  /** Namespaces beside `default`. */
  namespaces?: readonly string[];
}

export interface TemporalServer {
  address: string;
  port: number;
  uiUrl?: string;
  pid?: number;
  /** Resolves once the process is gone. Safe to call twice, or after the process was killed. */
  stop: () => Promise<void>;
}

const START_TIMEOUT_MS = 120_000;
const STOP_GRACE_MS = 3_000;
const UNLIMITED = 100_000;

const DYNAMIC_CONFIG = {
  'system.enableActivityEagerExecution': true,
  'system.enableEagerWorkflowStart': true,
  // A search attribute can then be used as soon as it is registered.
  'system.forceSearchAttributesCacheRefreshOnRead': true,
  'frontend.enableServerVersionCheck': false,
  'frontend.rps': UNLIMITED,
  'frontend.namespaceRPS': UNLIMITED,
  'frontend.namespaceRPS.visibility': UNLIMITED,
  'frontend.namespaceCount': UNLIMITED,
  'frontend.persistenceMaxQPS': UNLIMITED,
  'history.rps': UNLIMITED,
  'history.persistenceMaxQPS': UNLIMITED,
  'matching.rps': UNLIMITED,
  'matching.persistenceMaxQPS': UNLIMITED,
};

/** Its input closes when our process ends, even by SIGKILL, where no exit handler would run. */
const WATCHDOG = `process.stdin.on('close', () => process.kill(Number(process.argv[1]), 'SIGKILL')).resume()`;

function argumentsOf({ file, namespaces = [] }: TemporalOptions, port: number, uiPort?: number): string[] {
  return [
    ...['server', 'start-dev', '--ip', LOOPBACK, '--port', String(port), '--log-level', 'error'],
    ...(uiPort ? ['--ui-port', String(uiPort)] : ['--headless']),
    ...namespaces.flatMap((name) => ['--namespace', name]),
    ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
    ...(file
      ? ['--db-filename', file, '--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=NORMAL']
      : []),
  ];
}

/** The CLI prints its address once it serves. Probing the port instead could find someone else's server. */
function ready(server: ChildProcess, address: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let output = '';
    const fail = (why: string) => {
      clearTimeout(timer);
      reject(new WoskError(`The Temporal dev server ${why}\n${output}`.trim()));
    };
    const timer = setTimeout(() => fail('did not start in time'), START_TIMEOUT_MS);
    const read = (chunk: Buffer) => {
      output = (output + chunk.toString()).slice(-2000);
      if (!/Server:\s+\S+:\d+/.test(output)) return;
      clearTimeout(timer);
      resolve();
    };
    server.stdout?.on('data', read);
    server.stderr?.on('data', read);
    server.on('error', (error) => fail(`could not be run: ${error.message}`));
    server.on('close', () => fail(`could not start on ${address}`));
  });
}

const ended = (child: ChildProcess) => new Promise((resolve) => child.on('exit', resolve).on('error', resolve));

/** Starts a Temporal dev server on loopback, and waits until it serves. */
export async function startTemporal(options: TemporalOptions = {}): Promise<TemporalServer> {
  const cli = await findTemporalCli();
  const port = options.port ?? (await freePort());
  const uiPort = (options.ui ?? options.uiPort) ? (options.uiPort ?? (await freePort())) : undefined;
  const address = `${LOOPBACK}:${port}`;
  if (options.file) await mkdir(dirname(options.file), { recursive: true });

  // Detached, so that a terminal's Ctrl-C reaches only the caller, whose workers need the server to stop cleanly.
  const apart = { detached: true, windowsHide: true };
  const server = spawn(cli, argumentsOf(options, port, uiPort), { ...apart, stdio: ['ignore', 'pipe', 'pipe'] });
  const watchdog = spawn(process.execPath, ['-e', WATCHDOG, String(server.pid)], {
    ...apart,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const gone = Promise.all([ended(server).then(() => watchdog.kill('SIGKILL')), ended(watchdog)]);

  const stop = async () => {
    server.ref();
    watchdog.ref();
    server.kill('SIGTERM');
    const timer = setTimeout(() => server.kill('SIGKILL'), STOP_GRACE_MS);
    await gone;
    clearTimeout(timer);
  };

  try {
    await ready(server, address);
  } catch (error) {
    await stop();
    throw error;
  }
  for (const handle of [server, watchdog, server.stdout as Socket, server.stderr as Socket]) handle.unref();
  return { address, port, uiUrl: uiPort ? `http://${LOOPBACK}:${uiPort}` : undefined, pid: server.pid, stop };
}
