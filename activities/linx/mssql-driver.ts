import { isIP } from 'node:net';
import {
  MssqlAdapter,
  MssqlIntrospector,
  MssqlQueryCompiler,
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
} from 'kysely';
import mssql from 'mssql';
import { WoskError } from '../platform/errors';
import { LOCK_TIMEOUT_MS } from './dialect';

const URL_OPTIONS = ['encrypt', 'trustServerCertificate', 'instanceName', 'legacyTls', 'language'];
/** TLS 1.0, SHA-1 signatures and short keys, which an old SQL Server needs and OpenSSL 3 refuses. */
const LEGACY_TLS = { minVersion: 'TLSv1', ciphers: 'DEFAULT@SECLEVEL=0' } as const;

/**
 * Unless each of these is null, the driver sets us_english and month-first dates, and a site's own views and triggers
 * may then swap day and month. Its types leave out the null that its code accepts.
 */
function languageOptions(language: string | null): object {
  // The driver writes the name into a statement.
  if (language !== null && !/^\p{L}[\p{L}_]*$/u.test(language)) {
    throw new WoskError('language must be a name such as us_english');
  }
  return { language, dateFormat: null, datefirst: null };
}

/** Reads `mssql://user:password@host:1433/db?instanceName=LINX&encrypt=false&trustServerCertificate=true`. */
export function mssqlConfig(text: string): mssql.config {
  // `host\INSTANCE` is how people write a named instance, and a URL cannot hold it.
  const [, before, instance, rest] = /^(.*@[^@/\\]+?)(?:\\|%5C)([\w$-]+)([/:].*)$/i.exec(text) ?? [];
  const url = new URL(instance ? `${before}${rest}` : text);
  const unknown = [...url.searchParams.keys()].filter((name) => !URL_OPTIONS.includes(name));
  if (unknown.length) throw new WoskError(`unknown option ${unknown.join(', ')}; use ${URL_OPTIONS.join(', ')}`);
  // A port leads straight to its instance, and the driver refuses to be given both.
  const instanceName = url.port ? undefined : (instance ?? url.searchParams.get('instanceName') ?? undefined);
  const server = url.hostname.replace(/^\[|\]$/g, '');
  const trustServerCertificate = url.searchParams.get('trustServerCertificate') === 'true';
  return {
    server,
    port: instanceName ? undefined : Number(url.port || 1433),
    user: decodeURIComponent(url.username),
    password: decodeURIComponent(url.password),
    database: decodeURIComponent(url.pathname.slice(1)),
    requestTimeout: 60_000,
    pool: { max: 16 },
    options: {
      appName: 'wosk',
      instanceName,
      encrypt: url.searchParams.get('encrypt') !== 'false',
      trustServerCertificate,
      cryptoCredentialsDetails: url.searchParams.get('legacyTls') === 'true' ? { ...LEGACY_TLS } : {},
      ...languageOptions(url.searchParams.get('language')),
      // TLS forbids an address as the server's name, and Node warns of it. Any name does where none is checked.
      serverName: trustServerCertificate && isIP(server) ? 'linx' : undefined,
    },
  };
}

/** The driver widens a `real` to a double, which turns 0.1 into 0.10000000149011612. */
function shortestReal(value: number): number {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value || digits === 9) return short;
  }
}

class Connection implements DatabaseConnection {
  transaction: mssql.Transaction | undefined;

  constructor(readonly pool: mssql.ConnectionPool) {}

  async executeQuery<R>({ sql, parameters }: CompiledQuery): Promise<QueryResult<R>> {
    const request = (this.transaction ?? this.pool).request();
    parameters.forEach((value, i) => {
      // An NVarChar parameter makes SQL Server convert the column, and scan its index. One length gives one plan.
      if (typeof value === 'string' || value === null) {
        request.input(String(i + 1), mssql.VarChar((value?.length ?? 0) > 8000 ? mssql.MAX : 8000), value);
      } else request.input(String(i + 1), value);
    });
    const { recordset } = await request.query<R>(`SET LOCK_TIMEOUT ${LOCK_TIMEOUT_MS}; ${sql}`);
    for (const { name, type } of Object.values(recordset?.columns ?? {})) {
      if (type !== mssql.Real) continue;
      for (const row of recordset as Record<string, number | null>[]) row[name] &&= shortestReal(row[name]);
    }
    return { rows: recordset ?? [] };
  }

  streamQuery(): never {
    throw new WoskError('LINX is read in pages, never streamed');
  }
}

class PoolDriver implements Driver {
  constructor(private readonly pool: mssql.ConnectionPool) {}

  async init(): Promise<void> {}

  /** Connects here and not in `init`, so that a server that was down at the start is tried again. */
  async acquireConnection(): Promise<Connection> {
    return new Connection(await this.pool.connect());
  }

  async beginTransaction(connection: Connection): Promise<void> {
    connection.transaction = await connection.pool.transaction().begin();
  }

  async commitTransaction(connection: Connection): Promise<void> {
    await connection.transaction?.commit();
  }

  async rollbackTransaction(connection: Connection): Promise<void> {
    // A trigger may have rolled back already. Its message is the one to report, not this failure.
    await connection.transaction?.rollback().catch(() => undefined);
  }

  async releaseConnection(): Promise<void> {}

  async destroy(): Promise<void> {
    await this.pool.close();
  }
}

export function mssqlDialect(pool: mssql.ConnectionPool): Dialect {
  return {
    createDriver: () => new PoolDriver(pool),
    createAdapter: () => new MssqlAdapter(),
    createQueryCompiler: () => new MssqlQueryCompiler(),
    createIntrospector: (db) => new MssqlIntrospector(db),
  };
}
