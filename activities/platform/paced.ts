import { setImmediate as nextTurn } from 'node:timers/promises';
import { WoskError } from './errors';

/** Gives other work a turn between pages, as SQLite answers without yielding, and ends the walk when asked to. */
export async function* paced<T>(pages: AsyncIterable<T>, signal: AbortSignal | undefined): AsyncGenerator<T> {
  for await (const page of pages) {
    if (signal?.aborted) {
      throw new WoskError('Stopped before the end. What was done is kept, and it is safe to repeat.');
    }
    yield page;
    await nextTurn();
  }
}
