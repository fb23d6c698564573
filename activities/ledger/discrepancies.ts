import { chunk } from 'es-toolkit';
import { timestamp } from '../platform/time';
import type { Discrepancy, LedgerDb } from './tables';

export type Difference = Pick<Discrepancy, 'detail' | 'digest'>;

/** What one look found for each item: how it differs, or nothing where it agrees. */
export type Findings = ReadonlyMap<string, Difference | undefined>;

/** Lists what differs, and drops what has healed. A dismissal stands for as long as the difference is the same. */
export async function storeFindings(db: LedgerDb, acao: string, kind: Discrepancy['kind'], findings: Findings) {
  const ofKind = db.selectFrom('wosk_discrepancy').select(['token', 'digest', 'detail']).where('kind', '=', kind);
  for (const tokens of chunk([...findings.keys()], 500)) {
    const stored = new Map((await ofKind.where('token', 'in', tokens).execute()).map((row) => [row.token, row]));
    const healed = tokens.filter((token) => stored.has(token) && !findings.get(token));
    const found = tokens.flatMap((token) => {
      const difference = findings.get(token);
      if (!difference || stored.get(token)?.digest === difference.digest) return [];
      return { token, kind, acao, ...difference, found_at: timestamp(), dismissed_at: null };
    });
    if (healed.length) {
      await db.deleteFrom('wosk_discrepancy').where('kind', '=', kind).where('token', 'in', healed).execute();
    }
    if (found.length) await db.replaceInto('wosk_discrepancy').values(found).execute();
    for (const old of stored.values()) await rewordAbsence(db, kind, old, findings.get(old.token));
  }
}

/** An absence has no digest. It stays the same difference, and keeps its dismissal, when more can be said of it. */
async function rewordAbsence(
  db: LedgerDb,
  kind: Discrepancy['kind'],
  old: Difference & { token: string },
  now?: Difference,
) {
  if (!now || now.digest || now.detail === old.detail) return;
  const row = db.updateTable('wosk_discrepancy').where('kind', '=', kind).where('token', '=', old.token);
  await row.set({ detail: now.detail }).execute();
}

export async function dropDiscrepancies(db: LedgerDb, tokens: readonly string[]): Promise<void> {
  if (tokens.length) await db.deleteFrom('wosk_discrepancy').where('token', 'in', tokens).execute();
}

/** Gives how many of the item's discrepancies were open. */
export async function dismissDiscrepancies(db: LedgerDb, token: string): Promise<number> {
  const { numUpdatedRows } = await db
    .updateTable('wosk_discrepancy')
    .set({ dismissed_at: timestamp() })
    .where('token', '=', token)
    .where('dismissed_at', 'is', null)
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

const open = (db: LedgerDb, acao: string) =>
  db.selectFrom('wosk_discrepancy as d').where('d.acao', '=', acao).where('d.dismissed_at', 'is', null);

/** A service's discrepancies that nobody has dismissed, in the order of their tokens, from `after` on. */
export function openDiscrepancies(db: LedgerDb, acao: string, limit: number, after = '') {
  return open(db, acao)
    .innerJoin('wosk_queue as q', 'q.token', 'd.token')
    .select(['d.token', 'd.kind', 'd.detail', 'd.found_at'])
    .select(['q.chave', 'q.partes', 'q.data', 'q.sent_day', 'q.sent_amount'])
    .where('d.token', '>', after)
    .orderBy('d.token')
    .limit(limit)
    .execute();
}

export function countOpenDiscrepancies(db: LedgerDb, acao: string) {
  return open(db, acao)
    .select(['d.kind', db.fn.countAll<number>().as('count')])
    .groupBy('d.kind')
    .execute();
}

/** With the dismissed ones. */
export function discrepanciesOf(db: LedgerDb, token: string): Promise<Discrepancy[]> {
  return db.selectFrom('wosk_discrepancy').selectAll().where('token', '=', token).execute();
}

/** The items whose difference is the very one that an operator has dismissed. */
export async function dismissedAmong(
  db: LedgerDb,
  kind: Discrepancy['kind'],
  findings: Findings,
): Promise<Set<string>> {
  const differing = [...findings.keys()].filter((token) => findings.get(token));
  const dismissed = db.selectFrom('wosk_discrepancy').select(['token', 'digest']).where('dismissed_at', 'is not', null);
  const tokens = new Set<string>();
  for (const some of chunk(differing, 500)) {
    const rows = await dismissed.where('kind', '=', kind).where('token', 'in', some).execute();
    for (const { token, digest } of rows) if (findings.get(token)?.digest === digest) tokens.add(token);
  }
  return tokens;
}
