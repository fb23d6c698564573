/** What the closing reads from the ledger, and what it keeps there. */
import { chunk } from 'es-toolkit';
import { sql, type Insertable } from 'kysely';
import { Situacao } from '../../workflows/contract';
import { addDays, type Day, type DayRange } from '../platform/days';
import { LARGEST_AMOUNT, MILLION, readSaleSums, SALE_SUMS } from '../platform/sale-sums';
import { ledgerTime } from '../platform/time';
import type { Ledger } from './ledger';
import { queueBy } from './queue-by';
import type { DismissalTable, Item, LedgerDb } from './tables';

// prettier-ignore
export const SALE_COLUMNS = [
  'token', 'acao', 'partes', 'situacao', 'cause', 'mensagem', 'data', 'dismissed_at', 'day', 'amount', 'sent_day',
  'sent_amount',
] as const;
export type SaleItem = Pick<Item, (typeof SALE_COLUMNS)[number]>;

const UNDELIVERED = Object.values(Situacao).filter((situacao) => situacao !== Situacao.success);

/** SQLite's index of receipts holds only rows with an amount, and serves only a query that says so. */
const HAS_RECEIPT = sql`sent_amount is not null`;

/** The sums of what was delivered with this day of issue, as it was sent, by branch. */
export async function sumDelivered(ledger: Ledger, acao: string, day: Day, branch?: string) {
  const integer = sql.raw(ledger.engine === 'mysql' ? 'signed' : 'integer');
  const millionths = sql`cast(round(sent_amount * ${sql.lit(MILLION)}) as ${integer})`;
  const ofBranch = branch === undefined ? sql`` : sql`and branch in (${branch}, ${branch.toUpperCase()})`;
  const { rows } = await sql<{ branch: string }>`
    select branch, ${SALE_SUMS} from (
      select branch, cast(document as ${integer}) as number,
        case when abs(sent_amount) < ${sql.lit(LARGEST_AMOUNT)} then ${millionths} end as millionths
      from ${queueBy(ledger, 'receipt')}
      where sent_day = ${day} ${ofBranch} and acao = ${acao} and situacao = ${Situacao.success} and ${HAS_RECEIPT}
    ) as sent group by branch`.execute(ledger.db);
  return rows.map((row) => ({ branch: row.branch, day, ...readSaleSums(row) }));
}

/** Whether the ledger has more than `count` sales of these days. It reads no more than that many. */
export async function hasMoreSalesThan(ledger: Ledger, { since, until }: DayRange, count: number): Promise<boolean> {
  const { rows } = await sql`select 1 from ${queueBy(ledger, 'day')}
    where day >= ${since} and day <= ${until} and branch is not null limit 1 offset ${sql.lit(count)}`.execute(
    ledger.db,
  );
  return rows.length > 0;
}

/** The branches and days that have an undelivered sale or a discrepancy, dismissed or not. */
export async function daysWithExceptions(db: LedgerDb, acao: string, { since, until }: DayRange) {
  const undelivered = db
    .selectFrom('wosk_queue')
    .select(['branch', 'day'])
    .distinct()
    .where('acao', '=', acao)
    .where('situacao', 'in', UNDELIVERED)
    // Not a bare column, so that the index of situações is the one used.
    .where(sql`coalesce(day, '')`, '>=', since)
    .where(sql`coalesce(day, '')`, '<=', until);
  // SQLite joins in this order only when told `cross`.
  const discrepant = sql<Pick<Item, 'branch' | 'day'>>`
    select distinct q.branch, q.sent_day as day from wosk_discrepancy d cross join wosk_queue q on q.token = d.token
    where d.acao = ${acao} and coalesce(q.sent_day, '') between ${since} and ${until}`;
  return [...(await undelivered.execute()), ...(await discrepant.execute(db)).rows];
}

/** Undelivered sales that have no day of issue, and were captured on these days. */
export function undatedItems(db: LedgerDb, acao: string, { since, until }: DayRange) {
  return db
    .selectFrom('wosk_queue')
    .select([...SALE_COLUMNS, 'branch', 'data_adicionado'])
    .where('acao', '=', acao)
    .where('situacao', 'in', UNDELIVERED)
    .where(sql`coalesce(day, '')`, '=', '')
    .where('data_adicionado', '>=', ledgerTime(since))
    .where('data_adicionado', '<', ledgerTime(addDays(until, 1)))
    .execute();
}

/** The items of these branches that have this day in their content or in their receipt. */
export async function itemsOfDay(ledger: Ledger, acao: string, day: Day, branches: readonly string[]) {
  const columns = sql.join(SALE_COLUMNS.map((column) => sql.ref(column)));
  const own = sql`branch in (${sql.join(branches)}) and acao = ${acao}`;
  const { rows } = await sql<SaleItem>`
    select ${columns} from ${queueBy(ledger, 'day')} where day = ${day} and ${own} and branch is not null
    union all
    select ${columns} from ${queueBy(ledger, 'receipt')}
    where sent_day = ${day} and ${own} and ${HAS_RECEIPT} and coalesce(day, '') <> ${day}`.execute(ledger.db);
  return rows;
}

/** The discrepancies of these items, dismissed or not. */
export async function discrepanciesAmong(db: LedgerDb, tokens: readonly string[]) {
  const query = db.selectFrom('wosk_discrepancy').selectAll();
  const pages = [];
  for (const some of chunk(tokens, 500)) pages.push(await query.where('token', 'in', some).execute());
  return pages.flat();
}

export function dismissalsIn(db: LedgerDb, { since, until }: DayRange) {
  return db.selectFrom('wosk_dismissal').selectAll().where('day', '>=', since).where('day', '<=', until).execute();
}

export async function addDismissal(tx: LedgerDb, dismissal: Insertable<DismissalTable>): Promise<void> {
  await tx.insertInto('wosk_dismissal').values(dismissal).execute();
}

export async function readClosedDays<T>(db: LedgerDb, { since, until }: DayRange): Promise<Map<Day, T>> {
  const query = db.selectFrom('wosk_closing_day').selectAll().where('day', '>=', since).where('day', '<=', until);
  return new Map((await query.orderBy('day').execute()).map(({ day, summary }) => [day, JSON.parse(summary) as T]));
}

export async function writeClosedDay(tx: LedgerDb, day: Day, summary: unknown): Promise<void> {
  await tx
    .replaceInto('wosk_closing_day')
    .values({ day, summary: JSON.stringify(summary) })
    .execute();
}
