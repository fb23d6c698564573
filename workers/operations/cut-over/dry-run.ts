import { chunk } from 'es-toolkit';
import { checkKeys } from '../../../activities/capture/by-key';
import type { Context } from '../../setup/context';
import { readMonitor } from '../../../activities/ledger/monitor';
import { paced } from '../../../activities/platform/paced';
import { unseen } from '../../../activities/capture/unseen';
import type { EnqueueMode, Service } from '../../../activities/capture/service';
import type { SourceRecord } from '../../../activities/ledger/records';
import { previewRecords, type Preview } from '../../../activities/protheus/preview';
import { isProtheusService } from '../../../activities/protheus/service';

export type { Preview };

export interface DryRunOptions {
  /** These records, in place of a cycle's. */
  keys?: readonly string[];
  force?: boolean;
  /** Reads from here, in place of the stored position. */
  position?: object;
  signal?: AbortSignal;
}

/** What capture would enqueue, and what would become of it. It sends nothing, and writes to neither database. */
export async function* dryRun(context: Context, service: Service, options: DryRunOptions): AsyncGenerator<Preview> {
  const pages = options.keys
    ? byKeys(context, service, options.keys, options.force ? 'force' : 'always')
    : byCycle(context, service, options.position);
  for await (const page of paced(pages, options.signal)) yield* page;
}

async function* byKeys(context: Context, service: Service, keys: readonly string[], mode: EnqueueMode) {
  checkKeys(service, keys);
  for (const some of chunk([...new Set(keys)], 500)) {
    const found = await service.find(context, some);
    yield await preview(context, service, [...new Set([...found.values()].flat())], mode);
    yield some.filter((key) => !found.has(key)).map((key): Preview => ({ key, outcome: 'not found' }));
  }
}

async function* byCycle(context: Context, service: Service, from: object | undefined) {
  const monitor = await readMonitor(context.ledger.db, service.name);
  // Nothing is enqueued, so the sweep of the overlap meets rows that the forward read has already shown.
  const shown = new Set<string>();
  const position = from ?? (JSON.parse(monitor.position) as object);
  for await (const page of service.pages(context, position, monitor.start_date)) {
    const records = (await unseen(context, service, page.records)).filter(({ digest }) => !shown.has(digest));
    for (const { digest } of records) shown.add(digest);
    yield await preview(context, service, records, 'changed');
  }
}

async function preview(context: Context, service: Service, records: SourceRecord[], mode: EnqueueMode) {
  if (isProtheusService(service)) return previewRecords(context, service, records, mode);
  return records.map(({ parts, content }): Preview => {
    const [key, mapped] = [parts.join('-'), service.map(content)];
    return 'body' in mapped ? { key, outcome: 'send', ...mapped } : { key, outcome: 'error', reason: mapped.problem };
  });
}
