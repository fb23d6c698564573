import type { Client } from '@temporalio/client';
import { Attribute, MEMO, Signal, TaskQueue, WorkflowId } from '../../workflows/contract';
import type { illiDelivery } from '../../workflows/illi-delivery';
import { turnFor } from '../delivery/hold-rules';
import { anyDue } from '../ledger/due';
import { readStreaks } from '../ledger/holds';
import { isPaused } from '../ledger/state';
import type { LedgerDb } from '../ledger/tables';

/** Starts or signals a service's workflow if it has something that may be sent now. */
export async function wakeIlli(temporal: Client, db: LedgerDb, service: string): Promise<void> {
  if (!(await anyDue(db, 'due_at', { acao: service })) || (await isPaused(db, 'illi'))) return;
  if (turnFor(await readStreaks(db, 'illi'), null, Date.now()) === 'held') return;
  await temporal.workflow.signalWithStart<typeof illiDelivery>('illiDelivery', {
    workflowId: WorkflowId.illi(service),
    taskQueue: TaskQueue.main,
    args: [{ service }],
    memo: MEMO,
    signal: Signal.recheck,
    staticSummary: `Envio de ${service} ao ILLI`,
    typedSearchAttributes: [{ key: Attribute.service, value: service }],
  });
}
