import { sql } from 'kysely';
import { v7 as uuid } from 'uuid';
import { WoskError } from '../platform/errors';
import { timestamp } from '../platform/time';
import { firstTables } from './schema/1-first-tables';
import { receiptsAndDiscrepancies } from './schema/2-receipts-and-discrepancies';
import { closing } from './schema/3-closing';
import { SchemaEditor } from './schema/editor';
import { readState, writeState } from './state';
import type { Engine, LedgerDb } from './tables';

/** Never edit a released migration: add one. */
const MIGRATIONS: ((schema: SchemaEditor) => Promise<void>)[] = [firstTables, receiptsAndDiscrepancies, closing];

export interface LedgerIdentity {
  id: string;
  createdAt: string;
}

async function tableNames(db: LedgerDb, engine: Engine): Promise<string[]> {
  const query =
    engine === 'sqlite'
      ? sql<{ name: string }>`select name from sqlite_master`
      : sql<{ name: string }>`select table_name as name from information_schema.tables where table_schema = database()`;
  return (await query.execute(db)).rows.map(({ name }) => name.toLowerCase());
}

/** How many migrations the ledger lacks. Refuses one that is not ours, or is newer than this release. */
export async function missingMigrations(db: LedgerDb, engine: Engine): Promise<number> {
  const names = await tableNames(db, engine);
  if (!names.includes('wosk_state')) {
    const foreign = names.find((name) => name === 'wosk_queue' || name === 'wosk_monitor');
    if (!foreign) return MIGRATIONS.length;
    throw new WoskError(`LEDGER_URL has a ${foreign} that wosk did not create. Give wosk a database of its own.`);
  }
  const missing = MIGRATIONS.length - ((await readState<number>(db, 'schema')) ?? 0);
  if (missing < 0) throw new WoskError('LEDGER_URL was migrated by a newer release of wosk. Upgrade this one.');
  return missing;
}

interface Migratable {
  engine: Engine;
  exclusively(work: (db: LedgerDb) => Promise<void>): Promise<void>;
}

export async function migrate(ledger: Migratable): Promise<void> {
  const { engine } = ledger;
  await ledger.exclusively(async (db) => {
    const schema = new SchemaEditor(db, engine);
    const done = MIGRATIONS.length - (await missingMigrations(db, engine));
    await schema.createTable('wosk_state', 'name varchar(128) not null primary key, value BODY not null');
    if (!done) await writeState(db, 'identity', { id: uuid(), createdAt: timestamp() } satisfies LedgerIdentity);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < done) continue;
      await migration(schema);
      await writeState(db, 'schema', index + 1);
    }
  });
}

export async function ledgerIdentity(db: LedgerDb): Promise<LedgerIdentity> {
  const identity = await readState<LedgerIdentity>(db, 'identity');
  if (!identity) throw new WoskError('The ledger has lost the identity row of wosk_state.');
  return identity;
}

/** Every release keeps it in the same place. */
export async function ledgerIdIfAny(db: LedgerDb, engine: Engine): Promise<string | null> {
  const hasState = (await tableNames(db, engine)).includes('wosk_state');
  return hasState ? ((await readState<LedgerIdentity>(db, 'identity'))?.id ?? null) : null;
}
