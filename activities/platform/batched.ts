import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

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
  const waiting: Call<In, Out>[] = [];
  let running = false;

  async function answer(calls: Call<In, Out>[]): Promise<void> {
    try {
      const outputs = await work(calls.map(({ input }) => input));
      for (const [i, call] of calls.entries()) call.resolve(outputs[i] as Out);
    } catch (error) {
      if (calls.length === 1) calls[0]?.reject(error);
      else await Promise.all(calls.map((call) => answer([call])));
    }
  }

  async function drain(): Promise<void> {
    running = true;
    while (waiting.length) {
      await (gatherMs ? sleep(gatherMs) : nextTurn());
      await answer(waiting.splice(0));
    }
    running = false;
  }

  return (input) =>
    new Promise((resolve, reject) => {
      waiting.push({ input, resolve, reject });
      if (!running) void drain();
    });
}
