import Database from 'better-sqlite3';
import { chunk } from 'es-toolkit';
import { Kysely, MysqlDialect, sql } from 'kysely';
import { WoskError } from '../activities/platform/errors';
import { asPhpJson } from '../activities/platform/json';
import { mysqlOptions } from '../activities/platform/mysql';
import { sqliteDialect } from '../activities/platform/sqlite';
import type { SampleCupom, SampleRow } from './linx/samples';

/** A row of the PHP libraries' `wosk_queue`. An object is stored as PHP's `json_encode` writes it. */
export interface PhpQueueRow {
  acao: string;
  chave: string;
  situacao: number;
  conteudo: object | string | null;
  retorno?: object | string | null;
  mensagem?: string;
  data?: string;
}

/** When PHP read and sent the samples. */
export const PHP_TIME = '2026-03-02 10:00:00';

/** PDO gives every value as text. */
export function phpRow(row: SampleRow): Record<string, string | null> {
  const given = Object.entries(row).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([column, value]) => [column, value === null ? null : String(value)]));
}

export function phpCupom({ header, itens, parcelas, trocas, trocaItens }: SampleCupom) {
  const notes = trocas.map((note) => ({ ...phpRow(note), ITENS_DEV: trocaItens.map(phpRow) }));
  return {
    ...phpRow(header),
    ITENS: itens.map(phpRow),
    PARCELAS: parcelas.map(phpRow),
    ...(notes.length && { CAB_DEV: notes }),
  };
}

export const phpCupomKey = ({ header }: Pick<SampleCupom, 'header'>): string =>
  [header.LQ_FILIAL, header.LQ_DOC, header.LQ_SERIE, header.LQ_CLIENTE, header.LQ_LOJA].join('-');

type Db = Kysely<{ wosk_queue: Record<string, string | number | null> }>;

async function connect(url: string): Promise<Db> {
  if (url.startsWith('sqlite:')) {
    return new Kysely({ dialect: sqliteDialect(new Database(url.slice('sqlite:'.length))) });
  }
  if (!url.startsWith('mysql://')) throw new WoskError('Expected mysql://user:password@host:3306/db or sqlite:FILE.');
  const { createPool } = await import('mysql2');
  return new Kysely({
    dialect: new MysqlDialect({ pool: createPool({ ...(await mysqlOptions(url)), charset: 'utf8mb4' }) }),
  });
}

const stored = (value: object | string | null = null) =>
  value && typeof value === 'object' ? asPhpJson(JSON.stringify(value)) : value;

/**
 * Creates `wosk_queue` as we suppose it to be: the specifications name its columns, and give no types.
 * It fails where the table exists, so that it never writes to a real queue.
 */
export async function writePhpQueue(url: string, rows: readonly PhpQueueRow[]): Promise<void> {
  const db = await connect(url);
  try {
    await sql`create table wosk_queue (
      token varchar(32) not null primary key, acao varchar(60), chave varchar(255), situacao int, mensagem text,
      conteudo longtext, retorno longtext, data_adicionado datetime, data datetime
    )`.execute(db);
    const values = rows.map(({ conteudo, retorno, mensagem = '', data = PHP_TIME, ...row }, i) => ({
      ...row,
      token: String(i + 1).padStart(32, '0'),
      conteudo: stored(conteudo),
      retorno: stored(retorno),
      mensagem,
      data_adicionado: data,
      data,
    }));
    for (const some of chunk(values, 200)) await db.insertInto('wosk_queue').values(some).execute();
  } finally {
    await db.destroy();
  }
}
