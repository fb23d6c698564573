import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** How long a batch waits for more calls, where a shared query or commit is worth more than an instant answer. */
export const GATHER_MS = 25;

interface Call<In, Out> {
  input: In;
  resolve(output: Out): void;
  reject(error: unknown): void;
}

/**
 * Lets calls share their queries and commits: those that arrive while one batch runs make the next. `work` gives one
 * output for each input, in order. If a batch fails, each call is tried alone, so that one bad input fails no other.
 * Each batch first waits `gatherMs` for more calls.
 */
export function batched<In, Out>(work: (inputs: In[]) => Promise<Out[]>, gatherMs = 0): (input: In) => Promise<Out> {
  return batchedOnTake(async (take) => {
    if (gatherMs) await sleep(gatherMs);
    return work(take());
  });
}

/**
 * Like `batched`, for work that has something to do before it needs its inputs. Calls can join the batch until `work`
 * takes them. If it takes them again, it is given the same ones and then any newcomers.
 */
export function batchedOnTake<In, Out>(work: (take: () => In[]) => Promise<Out[]>): (input: In) => Promise<Out> {
  const waiting: Call<In, Out>[] = [];
  let running = false;

  async function answer(calls: Call<In, Out>[], newcomers: Call<In, Out>[] = []): Promise<void> {
    const take = () => {
      calls.push(...newcomers.splice(0));
      return calls.map(({ input }) => input);
    };
    try {
      const outputs = await work(take);
      for (const [i, call] of calls.entries()) call.resolve(outputs[i] as Out);
    } catch (error) {
      if (calls.length === 1) calls[0]?.reject(error);
      else await Promise.all(calls.map((call) => answer([call])));
    }
  }

  async function drain(): Promise<void> {
    running = true;
    while (waiting.length) {
      await nextTurn();
      await answer(waiting.splice(0), waiting);
    }
    running = false;
  }

  return (input) =>
    new Promise((resolve, reject) => {
      waiting.push({ input, resolve, reject });
      if (!running) void drain();
    });
}

/** Looks up one key at a time, with one query for the keys that are asked for together. */
export function batchedLookUp<Key, Value>(
  lookUp: (keys: Key[]) => Promise<ReadonlyMap<Key, Value>>,
  gatherMs = 0,
): (key: Key) => Promise<Value | undefined> {
  return batched(async (keys) => {
    const found = await lookUp(keys);
    return keys.map((key) => found.get(key));
  }, gatherMs);
}
