/** What a MySQL server says of itself. */
import { sql } from 'kysely';
import type { Timestamp } from '../platform/time';
import type { LedgerDb } from './tables';

export async function serverTime(db: LedgerDb): Promise<Timestamp> {
  const { rows } = await sql<{ now: string }>`select utc_timestamp(3) as now`.execute(db);
  return rows[0]?.now ?? '';
}

/** The settings with which the server confirms a commit that a power cut can still undo. Each should be 1. */
export async function unflushedCommitSettings(db: LedgerDb): Promise<string[]> {
  const { rows } = await sql<Record<string, number>>`select
    @@innodb_flush_log_at_trx_commit as innodb_flush_log_at_trx_commit,
    if(@@log_bin, @@sync_binlog, 1) as sync_binlog`.execute(db);
  // With a binary log, recovery rolls back what InnoDB has and that log lacks.
  return Object.entries(rows[0] ?? {}).flatMap(([name, value]) => (Number(value) === 1 ? [] : name));
}

export async function isEncrypted(db: LedgerDb): Promise<boolean> {
  const { rows } = await sql<{ Value: string }>`show session status like 'Ssl_cipher'`.execute(db);
  return !!rows[0]?.Value;
}

/** From that version on, an account by default logs in with `caching_sha2_password`. */
export async function isMysql8OrLater(db: LedgerDb): Promise<boolean> {
  const { rows } = await sql<{ version: string }>`select version() as version`.execute(db);
  const version = rows[0]?.version ?? '';
  return !version.includes('MariaDB') && parseInt(version) >= 8;
}
