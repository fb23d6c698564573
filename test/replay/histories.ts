import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';

const FOLDER = join(__dirname, '../histories');

/** This code's histories, or those that the release of this name recorded. */
export const recorded = (release = '') =>
  readdirSync(join(FOLDER, release))
    .filter((file) => file.endsWith('.json'))
    .map((file) => ({
      workflowId: file.replace(/\.json$/, ''),
      history: JSON.parse(readFileSync(join(FOLDER, release, file), 'utf8')),
    }));

/** Drops what names the recording machine: workers' identities, the sticky queues named after them, and stack traces. */
function anonymous(key, value) {
  if (key === 'stackTrace') return undefined;
  if (key === 'identity') return 'worker';
  return value?.kind === 'TASK_QUEUE_KIND_STICKY' ? { ...value, name: 'sticky' } : value;
}

export async function save(name, run) {
  const history = JSON.parse(historyToJSON(await run.fetchHistory()), anonymous);
  // An event to a line keeps the files short, and their diffs readable.
  const events = history.events.map((event) => JSON.stringify(event)).join(',\n');
  writeFileSync(join(FOLDER, `${name}.json`), `{"events":[\n${events}\n]}\n`);
}
