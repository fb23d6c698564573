/** Settles a ledger that is behind its namespace: whatever may have been posted meanwhile is of unknown outcome. */
import type { Client } from '@temporalio/client';
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import { clearBehind, completeSince } from '../ledger/claim-count';
import { audit } from '../ledger/history';
import { mayBeInProtheus } from '../ledger/item-state';
import { findItems, itemPages, itemsWith, partsOfItem } from '../ledger/items';
import { chunks } from '../platform/lists';
import { epochOf, timestamp } from '../platform/time';
import { findBehind } from './behind';
import { importRecords } from './import';
import { runsOf } from './lost-runs';
import { isSetAside } from './placement';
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
    const labels = await labelsOfRuns(temporal, service, since);
    const canTell = runsAreKept && service.definition.source.numberParts !== undefined;
    unknown += await markUnknown(stores, service, (label) => !canTell || labels.has(label));
    for (const chunk of chunks([...labels].filter(Boolean), 500)) {
      const post = { verdict: MAY_HAVE_GONE, postedAt: timestamp(since) };
      const records = new Set([...(await service.find(stores, chunk)).values()].flat());
      const results = await importRecords(
        stores,
        service,
        [...records].map((record) => ({ record, post })),
      );
      const tokens = results.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token);
      const imported = await itemsWith(ledger.db, 'token', tokens, ['situacao', 'cause']);
      unknown += imported.filter(mayBeInProtheus).length;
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

async function labelsOfRuns(temporal: Client, service: ProtheusService, since: number): Promise<Set<string>> {
  const query = `${runsOf(service)} AND (ExecutionStatus = 'Running' OR CloseTime >= '${new Date(since).toISOString()}')`;
  const labels = new Set<string>();
  for await (const { workflowId } of temporal.workflow.list({ query })) {
    labels.add(workflowId.slice(service.resource.length + 1, workflowId.lastIndexOf('/')));
  }
  return labels;
}

async function markUnknown(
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
        // A duplicate shares its label with the row that stands for its sale, and that row is the one that is posted.
        const items = [...(await findItems(tx, tokens, ledger)).values()].filter(
          (item) => !mayBeInProtheus(item) && !isSetAside(item),
        );
        const entries = items.map((item) => ({ service, item, verdict: MAY_HAVE_GONE, changes: wakeColumns(item) }));
        return (await storeVerdicts(tx, settings, entries)).length;
      });
    }
  }
  return count;
}
