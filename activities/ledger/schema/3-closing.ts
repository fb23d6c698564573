import type { SchemaEditor } from './editor';

// prettier-ignore
export async function closing(schema: SchemaEditor): Promise<void> {
  // It holds all that the closing adds up, so a month is summed without reading an item's row.
  await schema.addIndexes('wosk_queue', {
    receipt: { on: 'sent_day, branch, acao, situacao, document, sent_amount', sparse: true },
  });
  await schema.createTable('wosk_closing_day', 'day varchar(10) not null primary key, summary BODY not null');
  await schema.createTable('wosk_dismissal', `
    id ID, kind varchar(10) not null, branch varchar(255) not null, day varchar(10) not null, serie varchar(255),
    first_number bigint, last_number bigint, reason text not null`, {
    day: { on: 'day' },
  });
}
