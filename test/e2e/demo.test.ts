import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { simpleParser } from 'mailparser';
import { listen } from '../../sandbox/ports';
import { findTemporalCli } from '../../sandbox/temporal';
import { until } from '../support/until';
import { WOSK } from '../support/wosk';

jest.setTimeout(240_000);

/** Stands for every real system that the user's settings name. */
const real = { server: createServer((socket) => (real.connections++, socket.destroy())), connections: 0, port: 0 };
const demos = [];
let cwd, env;

beforeAll(async () => {
  real.port = await listen(real.server);
  const address = `127.0.0.1:${real.port}`;
  cwd = mkdtempSync(join(tmpdir(), 'wosk-demo-'));
  mkdirSync(join(cwd, '.config/temporalio'), { recursive: true });
  writeFileSync(
    join(cwd, '.config/temporalio/temporal.toml'),
    `[profile.default]\nnamespace = "real"\napi_key = "k"\n[profile.real]\naddress = "${address}"\n`,
  );
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }');
  writeFileSync(
    join(cwd, '.env'),
    `LEDGER_URL=mysql://u:p@${address}/real\nVIEW_CUPOM_ITEM=REAL\nTEMPORAL_NAMESPACE=real\nILLI_URL=http://${address}\n`,
  );
  env = {
    PATH: process.env.PATH,
    HOME: cwd,
    TEMPORAL_CLI: await findTemporalCli(),
    TEMPORAL_ADDRESS: address,
    TEMPORAL_PROFILE: 'real',
    LINX_URL: `mssql://u:p@${address}/real`,
    SMTP_URL: `smtp://${address}`,
    HTTP_PROXY: `http://${address}`,
    SQL_CUPOM_CAPTURADO: 'not SQL :nope',
    MAIL_TO_PROTHEUS_CUPOM_FISCAL: 'real@example.com',
    HTTP_PORT: String(real.port),
  };
}, 700_000);

afterAll(async () => {
  await Promise.all(demos.map(({ child, done }) => (child.kill(), done)));
  real.server.close();
  rmSync(cwd, { recursive: true, force: true });
});

/** It leads a process group, as it does in a terminal. */
function startDemo(...args) {
  const child = spawn(process.execPath, [WOSK, 'demo', ...args], { cwd, env, detached: true });
  const says = (pattern) => until(() => expect(demo.output).toMatch(pattern) ?? demo.output.match(pattern), 180_000);
  const demo = { child, output: '', says, done: once(child, 'close').then(([status]) => status) };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (demo.output += text));
  demos.push(demo);
  return demo;
}

function livingProcesses() {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  return rows.map((row) => row.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith('Z'));
}
const childrenOf = ({ child }) => livingProcesses().flatMap(([pid, parent]) => (+parent === child.pid ? pid : []));
const living = (pids) => livingProcesses().filter(([pid]) => pids.includes(pid));

test("--exit settles each sample and mails its report, touching none of the user's systems", async () => {
  const demo = startDemo('--exit');
  expect([await demo.done, demo.output]).toEqual([0, expect.stringContaining('Each sample ended as it should')]);
  expect(demo.output.match(/✓/g)).toHaveLength(10);
  const mail = await simpleParser(readFileSync(join(cwd, /\S+\.eml/.exec(demo.output)[0])));
  expect([mail.to.text, mail.text]).toEqual(['fiscal@example.com', expect.stringContaining('bloqueado para vendas')]);
  expect(real.connections).toBe(0);
});

test('each link and command that it prints works, and Ctrl-C leaves no process', async () => {
  const demo = startDemo();
  await demo.says(/Ctrl-C/);
  const headers = { authorization: `Basic ${btoa('anyone:demo-operator')}` };
  const links = [...demo.output.matchAll(/^ {2}[A-Z].*? (http\S+)/gm)].map(([, link]) => link);
  expect(await Promise.all(links.map(async (link) => (await fetch(link, { headers })).status))).toEqual([
    200, 200, 200, 200, 200,
  ]);

  const commands = demo.output.match(/^ {2}(\.wosk|curl).*/gm);
  for (const command of commands) await promisify(execFile)('sh', ['-c', command], { cwd, env });
  await demo.says(/Cliente 52998224725 arrived at ILLI/);
  await demo.says(/Cupom 000122 got through/);
  await demo.says(/Cupom 000124 got through/);
  const [, body] = /-d ('.*')/.exec(commands.at(-1));
  expect(readFileSync(join(__dirname, '../../docs/services.md'), 'utf8')).toContain(body);

  const children = childrenOf(demo);
  expect(children.length).toBeGreaterThan(1);
  process.kill(-demo.child.pid, 'SIGINT');
  expect(await demo.done).toBe(0);
  expect([living(children), real.connections]).toEqual([[], 0]);
});

test('--exit fails, and leaves no process, if its worker dies', async () => {
  const demo = startDemo('--exit');
  const [, home] = await demo.says(/data in (\S+)\n/);
  const children = childrenOf(demo);
  process.kill(Number(/"pid":(\d+)/.exec(readFileSync(join(cwd, home, 'worker.log'), 'utf8'))[1]), 'SIGKILL');
  expect([await demo.done, demo.output]).toEqual([1, expect.stringContaining('The worker ended')]);
  expect(living(children)).toEqual([]);
});

test('a demo that is killed outright takes its processes with it', async () => {
  const demo = startDemo();
  await demo.says(/Running on loopback/);
  const children = childrenOf(demo);
  demo.child.kill('SIGKILL');
  await until(() => expect(living(children)).toEqual([]) ?? true);
  expect(readdirSync(join(cwd, '.wosk'))).toHaveLength(demos.length);
});
