import { InvalidArgumentError, type Command } from 'commander';
import { SERVICES } from '../../activities/services';
import { serviceNamed } from '../../activities/services/service';
import { ROLES, type Role } from '../setup/roles';
import { stopSignal } from './session';

const names = (list: string): string[] => [...new Set(list.split(',').map((name) => name.trim()))];

function parseRole(name: string): Role {
  const role = ROLES.find((known) => known === name.toLowerCase());
  if (!role) throw new InvalidArgumentError(`The roles are ${ROLES.join(', ')}.`);
  return role;
}

export function workerCommand(program: Command): void {
  program
    .command('worker')
    .description('migrate the ledger, register the Schedules, and run the workers and the HTTP server')
    .option('--roles <list>', `only some of ${ROLES.join(',')}`, (list) => names(list).map(parseRole))
    .option('--services <list>', `only some of ${SERVICES.map(({ name }) => name).join(',')}`, names)
    .action(async ({ roles, services }: { roles?: Role[]; services?: string[] }) => {
      const stopping = stopSignal();
      const { runWorker } = await import('../runtime/worker.js');
      await runWorker({ roles, services: services?.map((name) => serviceNamed(SERVICES, name)), stopping });
    });
}
