import Database from 'better-sqlite3';
import { createConnection } from 'mysql2/promise';
import { freshLedgerUrl } from '../support/ledger';

/** An empty database for PHP's queue: on the server at `TEST_LEDGER_URL`, else in a SQLite file. */
export async function freshPhpDatabase() {
  const { url, drop } = await freshLedgerUrl();
  async function run(statement, values = []) {
    if (url.startsWith('sqlite:')) {
      const database = new Database(url.slice('sqlite:'.length));
      database.prepare(statement).run(values);
      database.close();
    } else {
      const connection = await createConnection(url);
      await connection.query(statement, values).finally(() => connection.end());
    }
  }
  return { url, drop, run };
}
