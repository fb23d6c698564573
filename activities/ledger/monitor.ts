import { timestamp } from '../platform/time';
import type { Ledger } from './ledger';
import type { LedgerDb, Monitor } from './tables';

/** A service's row in `wosk_monitor`, or the one that it will start with. */
export async function readMonitor(db: LedgerDb, acao: string): Promise<Monitor> {
  return (await findMonitor(db, acao)) ?? firstMonitor(acao);
}

export function updateMonitor(ledger: Ledger, acao: string, changes: Partial<Monitor>): Promise<void> {
  return ledger.transaction(async (tx) => {
    if (!(await findMonitor(tx, acao))) await tx.insertInto('wosk_monitor').values(firstMonitor(acao)).execute();
    await tx
      .updateTable('wosk_monitor')
      .set({ ...changes, data: timestamp() })
      .where('acao', '=', acao)
      .execute();
  });
}

/** Moves the position, unless another cycle or an operator has moved it since it was `from`. */
export async function checkpoint(db: LedgerDb, acao: string, from: string, to: string): Promise<boolean> {
  const { numUpdatedRows } = await db
    .updateTable('wosk_monitor')
    .set({ position: to, data: timestamp() })
    .where('acao', '=', acao)
    .where('position', '=', from)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

function findMonitor(db: LedgerDb, acao: string): Promise<Monitor | undefined> {
  return db.selectFrom('wosk_monitor').selectAll().where('acao', '=', acao).executeTakeFirst();
}

function firstMonitor(acao: string): Monitor {
  return {
    acao,
    situacao: 'parado',
    mensagem: null,
    position: '{}',
    start_date: null,
    data: timestamp(),
    finished_at: null,
  };
}
