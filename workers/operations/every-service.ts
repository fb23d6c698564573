import type { Service } from '../../activities/capture/service';
import { SERVICES } from '../../activities/services';

/** A worker may run only some of the services, but what it says of health must hold for them all. */
export function everyService(own: readonly Service[]): Service[] {
  return [...own, ...SERVICES.filter(({ name }) => !own.some((service) => service.name === name))];
}
