import type { Service } from './service';
import type { Stores } from './stores';

/** The tables, views and columns that the services read and LINX lacks. */
export async function missingInLinx({
  linx,
  settings,
  services,
}: Pick<Stores, 'linx' | 'settings'> & { services: readonly Service[] }): Promise<string[]> {
  const problems: string[] = [];
  for (const service of services) {
    for (const [table, needed] of Object.entries(service.needs(settings))) {
      const columns = await linx.columns(table);
      const missing = needed.filter((column) => !columns.has(column.toUpperCase()));
      if (!columns.size) problems.push(`${service.name} needs the table or view ${table}`);
      else if (missing.length) problems.push(`${service.name} needs ${missing.join(', ')} in ${table}`);
    }
  }
  return problems;
}
