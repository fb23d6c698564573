import type { Service } from '../capture/service';
import type { SignOfLife } from '../ledger/signs-of-life';
import type { Settings } from '../platform/settings';
import type { Trouble } from './trouble';

type Served = Pick<Service, 'name' | 'destination'>;

/** Each service needs a worker that captures it and one that delivers it, and both need Temporal. */
export function workerTroubles(
  workers: readonly SignOfLife[],
  services: readonly Served[],
  { PDV_TOKEN, CALLBACK_TOKEN }: Pick<Settings, 'PDV_TOKEN' | 'CALLBACK_TOKEN'>,
): Trouble[] {
  const duties = services.flatMap(({ name, destination }) =>
    ['capture', destination].map((role) => ({
      name,
      role,
      by: workers.filter((worker) => worker.roles.includes(role) && worker.services.includes(name)),
    })),
  );
  const unserved = duties.filter(({ by }) => !by.length);
  const cutOff = duties.some(({ by }) => by.length && !by.some((worker) => worker.reachesTemporal));
  // A site that has given out a token expects someone to answer the shops or Protheus.
  const nobodyListens = (PDV_TOKEN ?? CALLBACK_TOKEN) && !workers.some(({ roles }) => roles.includes('http'));
  const roles = [...new Set(unserved.map(({ role }) => role)), ...(nobodyListens ? ['http'] : [])];
  const names = [...new Set((nobodyListens ? duties : unserved).map(({ name }) => name))];
  return [
    ...(cutOff ? [{ kind: 'temporal down' } as const] : []),
    ...(roles.length ? [{ kind: 'no worker', roles, services: names } as const] : []),
  ];
}
