import { WoskError } from '../../activities/platform/errors';
import type { Service } from '../../activities/capture/service';
import type { SettingName } from './configuration';

export const ROLES = ['capture', 'illi', 'protheus', 'http'] as const;
export type Role = (typeof ROLES)[number];

/** Refuses a worker that would say that it is ready, and do nothing. */
export function checkRoles(roles: readonly Role[], services: readonly Service[]): void {
  const serves = (role: Role) => role === 'capture' || role === 'http' || services.some((s) => s.destination === role);
  if (!roles.some(serves)) {
    throw new WoskError(`None of these services is delivered by the role ${roles.join(' or ')}.`);
  }
}

/** The settings without which these roles cannot serve these services. */
export function requiredSettings(roles: readonly Role[], services: readonly Service[]): SettingName[] {
  const destinations = services
    .map(({ destination }) => destination)
    .filter((destination) => roles.includes(destination));
  return ['LINX_URL', 'LEDGER_URL', ...destinations.map((name) => (name === 'illi' ? 'ILLI_URL' : 'PROTHEUS_URL'))];
}
