/** Everything that a demo runs: Temporal, LINX, the simulators and the real worker. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WoskError } from '../../activities/platform/errors';
import { openLedger, type Ledger } from '../../activities/ledger/ledger';
import { openLinx, type Linx } from '../../activities/linx/linx';
import { SERVICES } from '../../activities/services';
import { loadSettings } from '../../workers/setup/configuration';
import { startIlli, type Illi } from '../illi';
import { markCupomIntegrado } from '../linx/store';
import { freePort, LOOPBACK } from '../ports';
import { startProtheus, type Protheus } from '../protheus';
import { startSmtp, type Smtp } from '../smtp';
import { startTemporal } from '../temporal';
import { writeHistory } from './history';
import { createHome, writeLauncher } from './home';
import { stock } from './stock';

export const TOKENS = { PDV_TOKEN: 'demo-pdv', CALLBACK_TOKEN: 'demo-callback', OPERATOR_TOKEN: 'demo-operator' };

export interface World {
  home: string;
  /** Runs `wosk` against this demo. */
  launcher: string;
  logFile: string;
  url: string;
  uiUrl: string;
  linx: Linx;
  ledger: Ledger;
  illi: Illi;
  protheus: Protheus;
  smtp: Smtp;
  /** Aborted when the demo is asked to stop, or with the reason when its worker has ended. */
  signal: AbortSignal;
}

export interface WorldPlan {
  /** The path of the `wosk` program. */
  main: string;
  httpPort: number;
  stopping: AbortSignal;
}

/** Takes a step to run, last first, when the demo ends. */
export type Defer = (step: () => Promise<unknown>) => void;

const WORKER_GRACE_MS = 10_000;

const preferring = (port: number) => freePort(port).catch(() => freePort());

export async function startWorld({ main, httpPort, stopping }: WorldPlan, defer: Defer): Promise<World> {
  const home = await createHome();
  // The Temporal CLI reads the same settings as a client does.
  for (const name of Object.keys(process.env)) if (/^TEMPORAL_(?!CLI$)/.test(name)) delete process.env[name];
  const temporal = await startTemporal({ port: await preferring(7233), uiPort: await preferring(8233) });
  defer(temporal.stop);
  stopping.throwIfAborted();

  const [LINX_URL, LEDGER_URL] = [`sqlite:${join(home, 'linx.db')}`, `sqlite:${join(home, 'ledger.db')}`];
  const linx = await openLinx(LINX_URL, { create: true });
  defer(() => linx.close());
  await stock(linx);
  const ledger = await openLedger(LEDGER_URL, { migrate: true });
  defer(() => ledger.close());
  await writeHistory({ linx, ledger, settings: loadSettings({}, SERVICES) });

  const [illi, smtp] = [await startIlli({ key: 'demo-illi' }), await startSmtp()];
  const protheus = await startProtheus({
    record: false,
    latencyMs: 150,
    onAccept: ({ LQ_FILIAL: filial, LQ_DOC: doc, LQ_SERIE: serie, LQ_CLIENTE: cliente, LQ_LOJA: loja }) =>
      markCupomIntegrado(linx, { filial, doc, serie, cliente, loja }),
  });
  for (const simulator of [illi, smtp, protheus]) defer(simulator.close);

  const port = await preferring(httpPort);
  const [url, uiUrl] = [`http://${LOOPBACK}:${port}`, temporal.uiUrl ?? ''];
  protheus.callbackTo({ url: `${url}/rest/callback_protheus`, token: TOKENS.CALLBACK_TOKEN });
  const launcher = await writeLauncher(home, main, {
    ...TOKENS,
    LINX_URL,
    LEDGER_URL,
    TEMPORAL_ADDRESS: temporal.address,
    TEMPORAL_UI_URL: uiUrl,
    HTTP_PORT: String(port),
    ILLI_URL: illi.url,
    ILLI_KEY: 'demo-illi',
    PROTHEUS_URL: protheus.url,
    PROTHEUS_USER: protheus.user,
    PROTHEUS_PASSWORD: protheus.password,
    SMTP_URL: smtp.url,
    MAIL_FROM: 'wosk@example.com',
    MAIL_TO: 'fiscal@example.com',
    CAPTURE_INTERVAL_PROTHEUS_CUPOM_FISCAL: '2s',
    RECHECK_INTERVAL: '4s',
  });

  const logFile = join(home, 'worker.log');
  const signal = await startWorker(launcher, logFile, stopping, defer);
  return { home, launcher, logFile, url, uiUrl, linx, ledger, illi, protheus, smtp, signal };
}

async function startWorker(launcher: string, logFile: string, stopping: AbortSignal, defer: Defer) {
  const log = await open(logFile, 'a');
  // Detached, so that Ctrl-C reaches only the demo, which stops each part in order.
  const worker = fork(launcher, ['worker'], { detached: true, execArgv: [], stdio: ['ignore', log.fd, log.fd, 'ipc'] });
  const exited = once(worker, 'exit');
  defer(async () => {
    worker.kill('SIGTERM');
    const timer = setTimeout(() => worker.kill('SIGKILL'), WORKER_GRACE_MS);
    await exited.finally(() => clearTimeout(timer));
  });
  await log.close();

  const ended = new AbortController();
  const explain = async () => {
    const tail = (await readFile(logFile, 'utf8')).trimEnd().split('\n').slice(-5).join('\n');
    return new WoskError(`The worker ended. The last lines of ${logFile}:\n${tail}`);
  };
  const abort = (reason: unknown) => ended.abort(reason);
  exited.then(explain).then(abort, abort);
  const signal = AbortSignal.any([stopping, ended.signal]);
  while (!(await readFile(logFile, 'utf8')).includes('"msg":"ready"')) {
    signal.throwIfAborted();
    await sleep(100);
  }
  return signal;
}
