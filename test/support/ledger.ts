import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';

/** The URL of a new, empty ledger: a database of the server at `TEST_LEDGER_URL`, else a SQLite file. */
export async function freshLedgerUrl(server = process.env.TEST_LEDGER_URL) {
  if (!server) {
    const folder = await mkdtemp(join(tmpdir(), 'wosk-ledger-'));
    return { url: `sqlite:${join(folder, 'ledger.db')}`, drop: () => rm(folder, { recursive: true, force: true }) };
  }
  const run = async (statement) => {
    const connection = await createConnection(server);
    await connection.query(statement).finally(() => connection.end());
  };
  const name = `wosk_test_${randomUUID().slice(0, 8)}`;
  await run(`create database ${name}`);
  const url = new URL(server);
  url.pathname = name;
  return { url: url.href, drop: () => run(`drop database ${name}`) };
}
