import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `check` until it neither throws nor gives false, null or undefined. Gives its value, or its last failure. */
export async function until(check, timeoutMs = 45_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(50)) {
    try {
      const value = await check();
      if (value !== false && value !== undefined && value !== null) return value;
      throw new Error(`Never held: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
