import { sql } from 'kysely';
import type { Engine, LedgerDb } from '../tables';

interface Index {
  on: string;
  unique?: true;
  /** Most rows hold NULL in its last column, and SQLite can leave those out. */
  sparse?: true;
}

const TYPES = {
  mysql: { ID: 'bigint auto_increment primary key', TIME: 'datetime(3)', BODY: 'longtext', KEY: 'varchar(255)' },
  // MySQL ignores trailing spaces even in a binary collation.
  sqlite: { ID: 'integer primary key', TIME: 'text', BODY: 'text', KEY: 'text collate rtrim' },
};

/** Changes the ledger's tables on either engine. MySQL cannot roll such a change back, so each is safe to repeat. */
export class SchemaEditor {
  constructor(
    readonly db: LedgerDb,
    private readonly engine: Engine,
  ) {}

  async createTable(table: string, columns: string, indexes: Record<string, Index> = {}): Promise<void> {
    // A binary collation, so that keys compare as they do on SQLite.
    const options = this.engine === 'mysql' ? 'engine InnoDB charset utf8mb4 collate utf8mb4_bin' : '';
    await this.run(`create table if not exists ${table} (${this.withTypes(columns)}) ${options}`);
    await this.addIndexes(table, indexes);
  }

  async addColumns(table: string, columns: Record<string, string>): Promise<void> {
    const existing = await this.namesIn(table, 'columns');
    for (const [name, type] of Object.entries(columns)) {
      if (!existing.includes(name)) await this.run(`alter table ${table} add column ${name} ${this.withTypes(type)}`);
    }
  }

  async addIndexes(table: string, indexes: Record<string, Index>): Promise<void> {
    const existing = await this.namesIn(table, 'indexes');
    for (const [suffix, { on, unique, sparse }] of Object.entries(indexes)) {
      const name = `${table}_${suffix}`;
      if (existing.includes(name)) continue;
      const partial = sparse && this.engine === 'sqlite' ? `where ${on.split(',').at(-1)} is not null` : '';
      await this.run(`create ${unique ? 'unique' : ''} index ${name} on ${table} (${on}) ${partial}`);
    }
  }

  private withTypes(definition: string): string {
    return definition.replace(/\b(ID|TIME|BODY|KEY)\b/g, (type) => TYPES[this.engine][type as 'ID']);
  }

  private async run(statement: string): Promise<void> {
    await sql.raw(statement).execute(this.db);
  }

  private async namesIn(table: string, kind: 'columns' | 'indexes'): Promise<string[]> {
    const ofTable = sql`where table_schema = database() and table_name = ${table}`;
    const queries = {
      sqlite: {
        columns: sql`select name from pragma_table_info(${table})`,
        indexes: sql`select name from pragma_index_list(${table})`,
      },
      mysql: {
        columns: sql`select column_name as name from information_schema.columns ${ofTable}`,
        indexes: sql`select index_name as name from information_schema.statistics ${ofTable}`,
      },
    };
    const { rows } = await queries[this.engine][kind].execute(this.db);
    return (rows as { name: string }[]).map(({ name }) => name);
  }
}
