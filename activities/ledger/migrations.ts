import { sql } from 'kysely';
import { v7 as uuid } from 'uuid';
import { WoskError } from '../platform/errors';
import { timestamp } from '../platform/time';
import type { Engine, Ledger } from './ledger';
import { readState, writeState } from './state';
import type { LedgerDb } from './tables';

interface Index {
  on: string;
  unique?: true;
  /** Most rows hold NULL, which SQLite can leave out. */
  sparse?: true;
}

const TYPES = {
  mysql: { ID: 'bigint auto_increment primary key', TIME: 'datetime(3)', BODY: 'longtext', KEY: 'varchar(255)' },
  // MySQL ignores trailing spaces even in a binary collation.
  sqlite: { ID: 'integer primary key', TIME: 'text', BODY: 'text', KEY: 'text collate rtrim' },
};

/** MySQL cannot roll back DDL, so each statement is safe to run again. */
function table(engine: Engine, name: string, columns: string, indexes: Record<string, Index> = {}): string[] {
  const body = columns.replace(/\b(ID|TIME|BODY|KEY)\b/g, (type) => TYPES[engine][type as 'ID']);
  const listed = Object.entries(indexes).map(([index, { on, unique, sparse }]) => ({
    head: `${unique ? 'unique ' : ''}index`,
    index: `${name}_${index}`,
    on,
    where: sparse ? ` where ${on.split(',').at(-1)} is not null` : '',
  }));
  if (engine === 'mysql') {
    const inline = listed.map(({ head, index, on }) => `, ${head} ${index} (${on})`).join('');
    // A binary collation, so that keys compare as they do on SQLite.
    return [`create table if not exists ${name} (${body}${inline}) engine InnoDB charset utf8mb4 collate utf8mb4_bin`];
  }
  return [
    `create table if not exists ${name} (${body})`,
    ...listed.map(({ head, index, on, where }) => `create ${head} if not exists ${index} on ${name} (${on})${where}`),
  ];
}

/** Never edit a released migration: add one. */
// prettier-ignore
const MIGRATIONS: ((engine: Engine) => string[])[] = [
  (engine) => [
    ...table(engine, 'wosk_queue', `
      token char(36) not null primary key, acao varchar(64) not null, chave KEY not null,
      partes varchar(320) not null, situacao tinyint not null, cause varchar(20), data_adicionado TIME not null,
      data TIME not null, stamp varchar(30), digest varchar(44) not null, version int not null, attempt char(36),
      expires_at TIME, failures int not null, due_at TIME, doubt int, branch varchar(255), document varchar(255),
      fiscal_key varchar(255), duplicate_of char(36), blocker_type varchar(10), blocker_key varchar(255),
      blocker_document varchar(255), blocker_token char(36), released tinyint not null, forced tinyint not null,
      search varchar(255) not null, tempo int, mensagem text, retorno BODY, conteudo BODY`, {
      key: { on: 'chave, acao, partes', unique: true },
      state: { on: 'acao, situacao, data' },
      due: { on: 'acao, due_at', sparse: true },
      search: { on: 'data_adicionado, search' },
      document: { on: 'document', sparse: true },
      fiscal_key: { on: 'fiscal_key', unique: true, sparse: true },
      blocker: { on: 'blocker_document', sparse: true },
    }),
    ...table(engine, 'wosk_attempt', `
      id ID, token char(36) not null, attempt char(36) not null, kind varchar(10) not null, started_at TIME not null,
      duration_ms int, status int, situacao tinyint not null, cause varchar(20), zb_filial varchar(64),
      zb_id varchar(64), message text not null, reply BODY, request BODY`, {
      token: { on: 'token' },
      zb: { on: 'zb_filial, zb_id', sparse: true },
    }),
    ...table(engine, 'wosk_monitor', `
      acao varchar(64) not null primary key, situacao varchar(12) not null, mensagem text, position text not null,
      start_date varchar(23), data TIME not null, finished_at TIME`),
    ...table(engine, 'wosk_callback', `
      id ID, zb_filial varchar(64) not null, zb_id varchar(64) not null, received_at TIME not null, token char(36),
      body BODY`, {
      match: { on: 'token, zb_filial, zb_id' },
    }),
    ...table(engine, 'wosk_follow_up', `
      token char(36) not null, name varchar(64) not null, due_at TIME, failures int not null, message text,
      primary key (token, name)`, {
      due: { on: 'due_at', sparse: true },
    }),
    ...table(engine, 'wosk_audit', `
      id ID, at TIME not null, actor varchar(255) not null, action varchar(32) not null, acao varchar(64),
      token char(36), detail text`, {
      token: { on: 'token' },
    }),
  ],
];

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

export async function migrate(ledger: Ledger): Promise<void> {
  const { engine } = ledger;
  await ledger.exclusively(async (db) => {
    const run = async (statements: string[]) => {
      for (const statement of statements) await sql.raw(statement).execute(db);
    };
    const done = MIGRATIONS.length - (await missingMigrations(db, engine));
    await run(table(engine, 'wosk_state', 'name varchar(128) not null primary key, value BODY not null'));
    if (!done) await writeState(db, 'identity', { id: uuid(), createdAt: timestamp() } satisfies LedgerIdentity);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < done) continue;
      await run(migration(engine));
      await writeState(db, 'schema', index + 1);
    }
  });
}

export async function ledgerIdentity(db: LedgerDb): Promise<LedgerIdentity> {
  const identity = await readState<LedgerIdentity>(db, 'identity');
  if (!identity) throw new WoskError('The ledger has lost the identity row of wosk_state.');
  return identity;
}
