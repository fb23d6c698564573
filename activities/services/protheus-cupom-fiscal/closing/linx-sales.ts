/** What the closing reads from LINX: sums by série and day, and the headers of the few days that need a closer look. */
import { chunk } from 'es-toolkit';
import { sql, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import { storedKey } from '../../../capture/flagged-view/records';
import type { Sale } from '../../../capture/service';
import { resolve, type LinxReader, type View } from '../../../capture/views';
import { CONVERSIONS } from '../../../linx/conversions';
import type { Row } from '../../../linx/linx';
import { aliased } from '../../../linx/source';
import { addDays, type Day, type DayRange } from '../../../platform/days';
import type { Parts } from '../../../platform/keys';
import { readSaleSums, SALE_SUMS, type SaleSums } from '../../../platform/sale-sums';
import { rightTrimmed } from '../../../platform/text';
import { FLAG, HEADER_KEY } from '../fields';
import { saleOf } from '../rules/sale';

/** The cupons of one série of one branch on one day. */
export interface SerieDay {
  /** In upper case. */
  branch: string;
  serie: string;
  day: Day;
  count: number;
  /** How many different numbers they have, and the least and the greatest of those. */
  numbers: number;
  first: number;
  last: number;
  /** As LINX spells them, to find these rows again by the view's key. */
  spelled: { branch: string | null; firstDoc: string | null; lastDoc: string | null };
}

export interface SummedSerieDay extends SerieDay, SaleSums {
  /** How many of them the view of Protheus lists. */
  shown: number;
}

export interface LinxSale extends Pick<Sale, 'day' | 'amount'> {
  parts: Parts;
  /** Capture will not read it. */
  flagged: boolean;
}

const GROUPS_AT_ONCE = 50;

const column = (name: string) => sql.ref(`C.${name}`);
const [BRANCH, DOC, SERIE] = [column('LQ_FILIAL'), column('LQ_DOC'), column('LQ_SERIE')];
const anyOf = (tests: readonly RawBuilder<unknown>[]) => sql<SqlBool>`(${sql.join(tests, sql` OR `)})`;

function isIn(issued: Expression<unknown>, { since, until }: DayRange) {
  const [from, before] = [since, addDays(until, 1)].map((day) => day.replaceAll('-', ''));
  return sql`(${issued} >= ${from} AND ${issued} < ${before})`;
}

/** Groups the cupons of some days. `columns` adds to each cupom, and `sums` to each group. */
async function grouped(
  { linx, settings }: LinxReader,
  { ranges, branch }: { ranges: readonly DayRange[]; branch?: string },
  columns: readonly RawBuilder<unknown>[],
  sums: readonly RawBuilder<unknown>[],
): Promise<Row[]> {
  const convert = CONVERSIONS[linx.dialect.name];
  const issued = await linx.day(settings.VIEW_CUPOM, 'LQ_EMISSAO', 'C');
  const each = sql`${BRANCH} AS branch, ${SERIE} AS serie, ${convert.dayText(issued)} AS issued, ${DOC} AS doc,
    ${convert.number(DOC)} AS number`;
  const all = sql`branch, serie, issued, count(DISTINCT number) AS numbers, min(number) AS least_number,
    max(number) AS greatest_number, count(doc) AS docs, rtrim(min(doc)) AS first_doc,
    rtrim(max(doc)) AS last_doc`;
  const ofBranch = branch === undefined ? sql`` : sql`AND ${BRANCH} IN (${branch}, ${branch.toUpperCase()})`;
  const query = sql`SELECT ${sql.join([all, ...sums])}
    FROM (SELECT ${sql.join([each, ...columns])} FROM ${aliased(settings.VIEW_CUPOM, 'C')}
      WHERE ${anyOf(ranges.map((days) => isIn(issued, days)))} ${ofBranch}) AS S
    GROUP BY issued, branch, serie`;
  return linx.rows({ compile: () => query.compile(linx.db) }, ['branch', 'first_doc', 'last_doc']);
}

function serieDayOf(row: Row): SerieDay {
  const { branch = null, first_doc = null, last_doc = null } = row;
  // A range of numbers would miss a row that has none.
  const [firstDoc, lastDoc] = row.docs === row.sales ? [first_doc, last_doc] : [null, null];
  return {
    branch: rightTrimmed(branch ?? '').toUpperCase(),
    serie: (row.serie ?? '').toUpperCase(),
    day: (row.issued ?? '').replace(/^(\d{4})(\d\d)/, '$1-$2-'),
    count: Number(row.sales),
    numbers: Number(row.numbers),
    first: Number(row.least_number),
    last: Number(row.greatest_number),
    spelled: { branch, firstDoc, lastDoc },
  };
}

export async function countSales(reader: LinxReader, ranges: readonly DayRange[], branch?: string) {
  return (await grouped(reader, { ranges, branch }, [], [sql`count(*) AS sales`])).map(serieDayOf);
}

/** `inProtheus` is the view of what Protheus has, if the site has one. */
export async function sumSales(
  reader: LinxReader,
  days: DayRange,
  branch: string | undefined,
  inProtheus: View | undefined,
): Promise<SummedSerieDay[]> {
  const { linx, settings } = reader;
  const { type = '' } = (await linx.columns(settings.VIEW_CUPOM)).get('LQ_VLRTOT') ?? {};
  const amount = CONVERSIONS[linx.dialect.name].millionths(column('LQ_VLRTOT'), type);
  const columns = [sql`${amount} AS millionths`, sql`${inProtheus ? isListed(reader, inProtheus) : sql`0`} AS shown`];
  const rows = await grouped(reader, { ranges: [days], branch }, columns, [SALE_SUMS, sql`sum(shown) AS shown`]);
  return rows.map((row) => ({ ...serieDayOf(row), ...readSaleSums(row), shown: Number(row.shown) }));
}

/** 1 or 0. It may miss a key that is spelled oddly, which only costs that day a closer look. */
function isListed({ linx, settings }: LinxReader, view: View) {
  const convert = CONVERSIONS[linx.dialect.name];
  const parts = HEADER_KEY.map((name, i) => {
    const [ours, theirs] = [convert.comparable(column(name)), sql.ref(`V.${view.key[i]}`)];
    // The branch and the number stay bare, so that the view's index serves.
    return i < 2 ? sql`${theirs} = ${ours}` : sql`COALESCE(${theirs}, '') = COALESCE(${ours}, '')`;
  });
  const source = aliased(resolve(view.view, settings), 'V');
  return sql`CASE WHEN EXISTS (SELECT 1 FROM ${source} WHERE ${sql.join(parts, sql` AND `)}) THEN 1 ELSE 0 END`;
}

/** The headers of these groups. It may also give others of the same branches and days. */
async function headersOf({ linx, settings }: LinxReader, groups: readonly SerieDay[], columns: readonly string[]) {
  const view = settings.VIEW_CUPOM;
  const issued = await linx.day(view, 'LQ_EMISSAO', 'C');
  const isOf = ({ day, spelled: { branch, firstDoc, lastDoc } }: SerieDay) => {
    const ofBranch = branch === null ? sql`${BRANCH} IS NULL` : sql`${BRANCH} = ${branch}`;
    const numbered = firstDoc === null ? sql`` : sql`AND ${DOC} BETWEEN ${firstDoc} AND ${lastDoc}`;
    return sql`(${ofBranch} ${numbered} AND ${isIn(issued, { since: day, until: day })})`;
  };
  const query = linx.db.selectFrom(aliased(view, 'C')).select(await linx.select(view, columns, 'C'));
  const pages: Row[][] = [];
  for (const some of chunk(groups, GROUPS_AT_ONCE)) pages.push(await linx.rows(query.where(anyOf(some.map(isOf)))));
  return pages.flat();
}

/** A key may come more than once. */
export async function salesOf(reader: LinxReader, groups: readonly SerieDay[]): Promise<LinxSale[]> {
  const headers = await headersOf(reader, groups, [...HEADER_KEY, 'LQ_EMISSAO', 'LQ_VLRTOT', FLAG]);
  return headers.map((header) => {
    const { day, amount } = saleOf({ header });
    return { parts: storedKey(header, HEADER_KEY), day, amount, flagged: header[FLAG] !== '0' };
  });
}

/** The numbers of these groups, which must be of one branch and série. */
export async function numbersOf(reader: LinxReader, groups: readonly SerieDay[]) {
  const headers = await headersOf(reader, groups, ['LQ_DOC', 'LQ_SERIE', 'LQ_EMISSAO']);
  return headers
    .filter(({ LQ_SERIE }) => (LQ_SERIE ?? '').toUpperCase() === groups[0]?.serie)
    .map((header) => ({ number: parseInt(header.LQ_DOC ?? '', 10), day: saleOf({ header }).day ?? '' }))
    .filter(({ number }) => number > 0);
}
