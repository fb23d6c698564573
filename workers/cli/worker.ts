import { InvalidArgumentError, type Command } from 'commander';
import { partition } from 'es-toolkit';
import { WoskError } from '../../activities/platform/errors';
import { SERVICES } from '../../activities/services';
import { serviceNamed } from '../../activities/services/service';
import { ROLES, type Role } from '../setup/roles';
import { unknownNames } from '../setup/unknown-names';
import { warn } from './output';
import { stopSignal } from './session';

/** How long the last lines of the log may wait for their reader once the worker has stopped. */
const LAST_LINES_MS = 2000;

const names = (list: string): string[] => [...new Set(list.split(',').map((name) => name.trim()))];

function parseRole(name: string): Role {
  const role = ROLES.find((known) => known === name.toLowerCase());
  if (!role) throw new InvalidArgumentError(`The roles are ${ROLES.join(', ')}.`);
  return role;
}

/** A misspelt setting would leave its default in force, so it stops the start. Another program's name does not. */
function checkNames(): void {
  const [ours, others] = partition(unknownNames(process.env, SERVICES), ({ meantForWosk }) => meantForWosk);
  for (const { name, message } of others) warn(`Ignored: ${name} ${message}.`);
  if (!ours.length) return;
  throw new WoskError(['Wrong settings:', ...ours.map(({ name, message }) => `${name}: ${message}`)].join('\n  '));
}

export function workerCommand(program: Command): void {
  program
    .command('worker')
    .description('migrate the ledger, register the Schedules, and run the workers and the HTTP server')
    .option('--roles <list>', `only some of ${ROLES.join(',')}`, (list) => names(list).map(parseRole))
    .option('--services <list>', `only some of ${SERVICES.map(({ name }) => name).join(',')}`, names)
    .action(async ({ roles, services }: { roles?: Role[]; services?: string[] }) => {
      checkNames();
      const stopping = stopSignal();
      const { runWorker } = await import('../runtime/worker.js');
      try {
        await runWorker({ roles, services: services?.map((name) => serviceNamed(SERVICES, name)), stopping });
      } finally {
        // Lines that wait for a full pipe would keep the process alive.
        setTimeout(() => process.exit(), LAST_LINES_MS).unref();
      }
    });
}
