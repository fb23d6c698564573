import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { HealthStores } from '../../health/health';
import { WoskError } from '../../platform/errors';
import type { Service } from '../../capture/service';
import { compose, type Report } from './compose';
import { csvLines } from './csv';
import { renderHtml, renderText } from './render';
import { summarise } from './summary';

/** It holds names and documents. */
const PRIVATE = { mode: 0o600 };

/** Writes the reports as the file's extension says: every row as `.csv`, the mail's text as `.txt`, else its HTML. */
export async function writeReport(stores: HealthStores, services: readonly Service[], file: string): Promise<void> {
  const extension = extname(file).toLowerCase();
  if (extension === '.csv') {
    const [service, another] = services;
    if (!service || another) throw new WoskError('Name one service for a CSV file, as each has its own columns.');
    return writeFile(file, csvLines(stores, service), PRIVATE);
  }
  const reports: Report[] = [];
  for (const service of services) {
    reports.push(await compose(stores, service, await summarise(stores, service), false));
  }
  return writeFile(file, extension === '.txt' ? renderText(reports) : renderHtml(reports), PRIVATE);
}
