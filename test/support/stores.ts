import Database from 'better-sqlite3';
import { chunk } from 'es-toolkit';
import { Kysely, MysqlDialect, SqliteDialect } from 'kysely';
import { createPool } from 'mysql2';
import { freshLedgerUrl } from './ledger';
import { freshLinx } from './linx';

/** A ledger as its users' own queries see it, whichever release wrote it. A SQLite file is opened at the first query. */
export function plainSql(url: string) {
  const dialect = url.startsWith('sqlite:')
    ? new SqliteDialect({ database: async () => new Database(url.slice('sqlite:'.length), { timeout: 10_000 }) })
    : new MysqlDialect({ pool: createPool({ uri: url, dateStrings: true, decimalNumbers: true }) });
  return new Kysely({ dialect });
}

/** A new LINX, and a ledger that has no tables yet. */
export async function freshStores(settings = {}) {
  const [source, ledger] = [await freshLinx(), await freshLedgerUrl()];
  const db = plainSql(ledger.url);
  const drop = async () => {
    await db.destroy();
    await Promise.all([source.drop(), ledger.drop()]);
  };
  return {
    linx: source.linx,
    ledger: { db },
    env: { LINX_URL: source.url, LEDGER_URL: ledger.url, ...settings },
    drop,
  };
}

/** Every row of every table, by the table's name, as of one moment. */
export function backUp(db) {
  return db.transaction().execute(async (tx) => {
    const tables = {};
    for (const { name } of await tx.introspection.getTables())
      tables[name] = await tx.selectFrom(name).selectAll().execute();
    return tables;
  });
}

/** Puts back what `backUp` gave, as a restore from an older backup does. */
export function restore(db, tables) {
  return db.transaction().execute(async (tx) => {
    for (const [name, rows] of Object.entries(tables)) {
      await tx.deleteFrom(name).execute();
      for (const some of chunk(rows as object[], 100)) await tx.insertInto(name).values(some).execute();
    }
  });
}
