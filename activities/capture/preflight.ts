import { messageOf, WoskError } from '../platform/errors';
import { isSelect } from '../platform/row-source';
import type { Settings } from '../platform/settings';
import type { Service } from './service';
import type { Stores } from './stores';

/** What to call a table or a view in a message. A SELECT goes by the name of its setting. */
export function sourceName(source: string, settings: Settings): string {
  if (!isSelect(source)) return source;
  return `the SELECT in ${Object.entries(settings).find(([, value]) => value === source)?.[0] ?? 'its definition'}`;
}

/** The tables, views and columns that the services read and LINX lacks. */
export async function missingInLinx({
  linx,
  settings,
  services,
}: Pick<Stores, 'linx' | 'settings'> & { services: readonly Pick<Service, 'name' | 'needs'>[] }): Promise<string[]> {
  const problems: string[] = [];
  for (const service of services) {
    for (const [source, needed] of Object.entries(service.needs(settings))) {
      const name = sourceName(source, settings);
      const columns = await linx.columns(source).catch((cause) => {
        throw isSelect(source) ? new WoskError(`${name} fails: ${messageOf(cause)}`, { cause }) : cause;
      });
      const missing = needed.filter((column) => !columns.has(column.toUpperCase()));
      if (!columns.size) problems.push(`${service.name} needs the table or view ${name}`);
      else if (missing.length) problems.push(`${service.name} needs ${missing.join(', ')} in ${name}`);
    }
  }
  return problems;
}
