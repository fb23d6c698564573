import type { Service } from '../activities/services/service';
import type { SettingName } from './configuration';

export const ROLES = ['capture', 'illi', 'protheus', 'http'] as const;
export type Role = (typeof ROLES)[number];

/** The settings without which these roles cannot serve these services. */
export function requiredSettings(roles: readonly Role[], services: readonly Service[]): SettingName[] {
  const destinations = services
    .map(({ destination }) => destination)
    .filter((destination) => roles.includes(destination));
  return ['LINX_URL', 'LEDGER_URL', ...destinations.map((name) => (name === 'illi' ? 'ILLI_URL' : 'PROTHEUS_URL'))];
}
