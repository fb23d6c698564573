import type { Destination } from '../../workflows/contract';
import type { LedgerDb } from './tables';

/** Small named facts, as JSON. */
export async function readState<T>(db: LedgerDb, name: string): Promise<T | undefined> {
  const row = await db.selectFrom('wosk_state').select('value').where('name', '=', name).executeTakeFirst();
  return row && (JSON.parse(row.value) as T);
}

/** Several facts in one query. One that is not set is undefined. */
export async function readStates<T extends unknown[]>(db: LedgerDb, names: { [I in keyof T]: string }) {
  const rows = await db.selectFrom('wosk_state').selectAll().where('name', 'in', names).execute();
  const values = new Map(rows.map(({ name, value }) => [name, JSON.parse(value) as unknown]));
  return names.map((name) => values.get(name)) as Partial<T>;
}

export async function writeState(db: LedgerDb, name: string, value: unknown): Promise<void> {
  await db
    .replaceInto('wosk_state')
    .values({ name, value: JSON.stringify(value) })
    .execute();
}

export const pausedName = (destination: Destination): string => `paused/${destination}`;

export async function isPaused(db: LedgerDb, destination: Destination): Promise<boolean> {
  return (await readState<boolean>(db, pausedName(destination))) ?? false;
}

export function setPaused(db: LedgerDb, destination: Destination, paused: boolean): Promise<void> {
  return writeState(db, pausedName(destination), paused);
}

export async function dropState(db: LedgerDb, name: string): Promise<void> {
  await db.deleteFrom('wosk_state').where('name', '=', name).execute();
}
