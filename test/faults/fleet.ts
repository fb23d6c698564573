import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { LogFile } from './log-file';

interface Member {
  child: ChildProcess;
  log: LogFile;
  port?: number;
  ready?: boolean;
  /** It was told to stop. */
  dismissed?: boolean;
}

/** Real `wosk worker` processes, each started again when it ends, as a service manager would. */
export class Fleet {
  readonly members = new Set<Member>();
  /** Workers that had been ready and ended with nobody killing them. */
  readonly crashes: string[] = [];
  lastError = '';
  private stopping = false;
  private started = 0;
  /** Workers start only once this has resolved. */
  private gate: Promise<unknown> = Promise.resolve();
  private readonly loops: Promise<void>[];

  constructor(
    size: number,
    /** The build that the next worker runs. */
    public command: string,
    private readonly folder: string,
    private readonly env: Record<string, string>,
    private readonly onDeath: (pid: number) => unknown,
  ) {
    this.loops = Array.from({ length: size }, () => this.supervise());
  }

  ready = () => [...this.members].filter(({ ready }) => ready);

  /** Ends every worker, does `work`, and only then lets new ones start. */
  async whileStopped(signal: NodeJS.Signals, work: () => unknown) {
    const ended = [...this.members].map((member) => {
      member.dismissed = true;
      member.child.kill(signal);
      return once(member.child, 'close');
    });
    const done = Promise.all(ended).then(work);
    this.gate = done.catch(() => undefined);
    await done;
  }

  async stop() {
    this.stopping = true;
    for (const { child } of this.members) child.kill('SIGKILL');
    await Promise.all(this.loops);
  }

  private async supervise() {
    for (; !this.stopping; await this.gate) {
      const member = this.start();
      const { child, log } = member;
      let errors = '';
      child.stderr.on('data', (text) => (errors = (errors + text).slice(-4000)));
      const starting = setInterval(() => {
        if (!log.find('ready')) return;
        Object.assign(member, { ready: true, port: Number(new URL(log.find('listening').url).port) });
        clearInterval(starting);
      }, 100);
      const [status, signal] = await once(child, 'close');
      clearInterval(starting);
      this.members.delete(member);
      await this.onDeath(child.pid);
      log.append(`worker ${child.pid} ended with ${signal ?? status} ${errors}`);
      if (signal === 'SIGKILL' || member.dismissed) continue;
      this.lastError = errors.trim();
      if (member.ready) this.crashes.push(`a worker ended by itself with ${signal ?? status}: ${this.lastError}`);
      await sleep(500);
    }
  }

  private start(): Member {
    const log = new LogFile(join(this.folder, `worker-${++this.started}.log`));
    const command = [process.execPath, '--require', join(__dirname, 'preload.cjs'), this.command, 'worker'];
    const env = { PATH: process.env.PATH, TZ: process.env.TZ, FAULTS_FOLDER: this.folder, ...this.env };
    const child = log.attach(command, (program, args, output) =>
      spawn(program, args, { cwd: this.folder, env, stdio: ['pipe', output, 'pipe'] }),
    );
    const member = { child, log };
    this.members.add(member);
    return member;
  }
}
