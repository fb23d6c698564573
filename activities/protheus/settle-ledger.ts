/** Settles a ledger that is behind its namespace: whatever may have been posted meanwhile is of unknown outcome. */
import type { Client } from '@temporalio/client';
import { chunk } from 'es-toolkit';
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { clearBehind, completeSince } from '../ledger/claim-count';
import { audit } from '../ledger/history';
import { mayBeInProtheus } from '../ledger/item-state';
import { findItems, itemPages, itemsWith, partsOfItem } from '../ledger/items';
import { epochOf, timestamp } from '../platform/time';
import { findBehind } from './behind';
import { importRecords, staysDuplicate } from './import';
import { runsOf } from './lost-runs';
import { neverPosted } from './never-posted';
import { unknownOutcome } from './reply';
import { labelOf, type ProtheusService } from './service';
import { storeVerdicts, wakeColumns } from './verdicts';

const MAY_HAVE_GONE = unknownOutcome('O ledger foi restaurado, e este registro pode ter sido enviado nesse intervalo');
/** Allows for the clocks of Temporal and of the workers. */
const MARGIN_MS = 60_000;
const UNPOSTED = [Situacao.pending, Situacao.suspended, Situacao.error];

/** Gives how many records became unknown outcomes, or nothing if the ledger was not behind. It is safe to repeat. */
export async function settleLedger(
  stores: Stores,
  services: readonly ProtheusService[],
  temporal: Client,
  actor: string,
) {
  const { ledger } = stores;
  const behind = await findBehind({ ...stores, temporal }, services);
  if (!behind) return undefined;
  const since = epochOf(behind.lastClaimAt ?? (await completeSince(ledger.db))) - MARGIN_MS;
  const runsAreKept = Date.now() - since < (await retentionMs(temporal));

  let unknown = 0;
  for (const service of services) {
    // Every POST is made by a run, so the runs since the ledger's last claim name all that may have gone.
    const { mayHaveGone, notPosted } = await labelsOfRuns(temporal, service, since);
    const canTell = runsAreKept && service.definition.source.numberParts !== undefined;
    unknown += await markUnknown(stores, service, (label) => !canTell || mayHaveGone.has(label));
    unknown += await importUnknown(stores, service, [...mayHaveGone, ...(canTell ? [] : notPosted)], since);
    // LINX has flagged these, so capture would not bring back one that the backup lacks.
    for await (const records of recordsOf(stores, service, canTell ? notPosted : [])) {
      await service.enqueue(stores, records, 'changed');
    }
  }
  await ledger.transaction(async (tx) => {
    await clearBehind(tx, behind);
    await audit(tx, { actor, action: 'settle-ledger', detail: JSON.stringify({ ...behind, unknown }) });
  });
  return { ...behind, unknown };
}

async function retentionMs(temporal: Client): Promise<number> {
  const { config } = await temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace });
  return Number(config?.workflowExecutionRetentionTtl?.seconds ?? 0) * 1000;
}

async function labelsOfRuns(temporal: Client, service: ProtheusService, since: number) {
  const query = `${runsOf(service)} AND (ExecutionStatus = 'Running' OR CloseTime >= '${new Date(since).toISOString()}')`;
  const [mayHaveGone, all] = [new Set<string>(), new Set<string>()];
  for await (const run of temporal.workflow.list({ query })) {
    const label = run.workflowId.slice(service.resource.length + 1, run.workflowId.lastIndexOf('/'));
    all.add(label);
    if (run.status.name === 'COMPLETED' || !(await neverPosted(temporal, run))) mayHaveGone.add(label);
  }
  return { mayHaveGone, notPosted: [...all].filter((label) => !mayHaveGone.has(label)) };
}

/** What LINX has under these labels, a page at a time. */
async function* recordsOf(stores: Stores, service: ProtheusService, labels: readonly string[]) {
  for (const some of chunk(labels.filter(Boolean), 500)) {
    yield [...new Set([...(await service.find(stores, some)).values()].flat())];
  }
}

/** For the records that the backup lacks. Gives how many became unknown outcomes. */
async function importUnknown(stores: Stores, service: ProtheusService, labels: readonly string[], since: number) {
  const post = { verdict: MAY_HAVE_GONE, postedAt: timestamp(since) };
  let count = 0;
  for await (const records of recordsOf(stores, service, labels)) {
    const results = await importRecords(
      stores,
      service,
      records.map((record) => ({ record, post })),
    );
    const tokens = results.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token);
    count += (await itemsWith(stores.ledger.db, 'token', tokens, ['situacao', 'cause'])).filter(mayBeInProtheus).length;
  }
  return count;
}

/** For the rows that the backup has as unsent. Gives how many became unknown outcomes. */
export async function markUnknown(
  { ledger, settings }: Stores,
  service: ProtheusService,
  mayHaveGone: (label: string) => boolean,
) {
  const until = timestamp();
  let count = 0;
  for (const situacao of UNPOSTED) {
    for await (const page of itemPages(ledger.db, { acao: service.name, situacao, until }, ['partes'])) {
      const tokens = page.filter((item) => mayHaveGone(labelOf(service, partsOfItem(item)))).map(({ token }) => token);
      count += await ledger.transaction(async (tx) => {
        const items = [...(await findItems(tx, tokens, ledger)).values()].filter(
          (item) => !mayBeInProtheus(item) && !staysDuplicate(item, MAY_HAVE_GONE),
        );
        const entries = items.map((item) => ({ service, item, verdict: MAY_HAVE_GONE, changes: wakeColumns(item) }));
        return (await storeVerdicts(tx, settings, entries)).length;
      });
    }
  }
  return count;
}
