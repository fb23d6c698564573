import type { Service } from '../capture/service';
import { WoskError } from '../platform/errors';
import { fold } from '../platform/text';

export type { Service };

/** Finds a service by its name, in any letter case. */
export function serviceNamed(services: readonly Service[], name: string): Service {
  const service = services.find((candidate) => fold(candidate.name) === fold(name.replace(/[-_]/g, '')));
  if (service) return service;
  throw new WoskError(`Unknown service "${name}". The services are ${services.map((s) => s.name).join(', ')}.`);
}
