import Database from 'better-sqlite3';
import { CompiledQuery, SqliteDialect, SqliteDriver, type DatabaseConnection, type Dialect } from 'kysely';
import { codeOf } from './errors';

const CACHED_STATEMENTS = 200;
const BUSY_MS = 10_000;

/** SQLite does not wait for this lock by itself, and workers that start together all want it on a new file. */
function useWal(database: Database.Database): void {
  for (const until = Date.now() + BUSY_MS; ;) {
    try {
      return void database.pragma('journal_mode = WAL');
    } catch (error) {
      if (!codeOf(error).startsWith('SQLITE_BUSY') || Date.now() > until) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
}

export function openSqlite(file: string, options: Database.Options = {}): Database.Database {
  const database = new Database(file, { timeout: BUSY_MS, ...options });
  // The file keeps its mode, so only who may create it sets that. Opening it to look then writes nothing.
  if (!options.fileMustExist) useWal(database);
  return database;
}

/** Takes the write lock up front: a deferred transaction fails, without waiting, when another process wrote first. */
class ImmediateDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }
}

/** Kysely's SQLite dialect, with prepared statements kept and transactions that other processes can share. */
export function sqliteDialect(database: Database.Database): Dialect {
  const statements = new Map<string, Database.Statement>();
  const prepare = (text: string): Database.Statement => {
    const statement = statements.get(text) ?? database.prepare(text);
    statements.delete(text);
    statements.set(text, statement);
    if (statements.size > CACHED_STATEMENTS) statements.delete(statements.keys().next().value as string);
    return statement;
  };
  const config = { database: { prepare, close: () => database.close() } };
  return Object.assign(new SqliteDialect(config), { createDriver: () => new ImmediateDriver(config) });
}
