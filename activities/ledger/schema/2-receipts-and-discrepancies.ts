import type { SchemaEditor } from './editor';

/** The receipts of rows that are already there need the services' own code: `addMissingReceipts` fills them. */
// prettier-ignore
export async function receiptsAndDiscrepancies(schema: SchemaEditor): Promise<void> {
  await schema.addColumns('wosk_queue', {
    wake_at: 'TIME', dismissed_at: 'TIME', day: 'varchar(10)', amount: 'varchar(64)', sent_day: 'varchar(10)',
    sent_amount: 'varchar(64)', sent_digest: 'varchar(44)', wake_signal: 'varchar(12)',
  });
  await schema.addIndexes('wosk_queue', {
    wake: { on: 'acao, wake_at', sparse: true },
    day: { on: 'day, branch', sparse: true },
  });
  await schema.addIndexes('wosk_callback', { received: { on: 'token, received_at' } });
  await schema.createTable('wosk_discrepancy', `
    token char(36) not null, kind varchar(20) not null, acao varchar(64) not null, detail text not null,
    digest varchar(44) not null, found_at TIME not null, dismissed_at TIME, primary key (token, kind)`, {
    open: { on: 'acao, dismissed_at' },
  });
}
