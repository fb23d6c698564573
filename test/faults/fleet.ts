import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { WOSK } from '../support/wosk';

interface Member {
  child: ChildProcess;
  port?: number;
  ready?: boolean;
}

/** Real `wosk worker` processes, each started again when it ends, as a service manager would. */
export class Fleet {
  readonly members = new Set<Member>();
  /** Workers that had been ready and ended with nobody killing them. */
  readonly crashes: string[] = [];
  lastError = '';
  private stopping = false;
  private readonly loops: Promise<void>[];

  constructor(
    size: number,
    private readonly folder: string,
    private readonly env: Record<string, string>,
    private readonly onDeath: (pid: number) => void,
  ) {
    this.loops = Array.from({ length: size }, () => this.supervise());
  }

  ready = () => [...this.members].filter(({ ready }) => ready);

  async stop() {
    this.stopping = true;
    for (const { child } of this.members) child.kill('SIGKILL');
    await Promise.all(this.loops);
  }

  private async supervise() {
    const log = (line: string) => appendFileSync(join(this.folder, 'workers.log'), `${line}\n`);
    while (!this.stopping) {
      const child = spawn(process.execPath, ['--require', join(__dirname, 'preload.cjs'), WOSK, 'worker'], {
        cwd: this.folder,
        env: { PATH: process.env.PATH, TZ: process.env.TZ, FAULTS_FOLDER: this.folder, ...this.env },
      });
      const member: Member = { child };
      let errors = '';
      this.members.add(member);
      child.stderr.on('data', (text) => (errors = (errors + text).slice(-1500)));
      createInterface(child.stdout).on('line', (line) => {
        if (line.includes('"msg":"listening"')) member.port = Number(new URL(JSON.parse(line).url).port);
        if (line.includes('"msg":"ready"')) member.ready = true;
        log(line);
      });
      const [status, signal] = await once(child, 'close');
      this.members.delete(member);
      this.onDeath(child.pid);
      log(`worker ${child.pid} ended with ${signal ?? status} ${errors}`);
      if (signal === 'SIGKILL') continue;
      this.lastError = errors.trim();
      if (member.ready) this.crashes.push(`a worker ended by itself with ${signal ?? status}: ${this.lastError}`);
      await sleep(500);
    }
  }
}
