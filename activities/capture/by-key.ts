import { chunk } from 'es-toolkit';
import type { Stores } from './stores';
import { WoskError } from '../platform/errors';
import { audit } from '../ledger/history';
import type { Enqueued, Service } from './service';

export interface KeyCapture {
  items: Enqueued[];
  /** The keys that LINX does not have. */
  missing: string[];
}

export function checkKeys(service: Service, keys: readonly string[]): void {
  const problems = keys.flatMap((key) => {
    const problem = service.keyProblem(key);
    return problem ? `Invalid key "${key.slice(0, 80)}": ${problem}.` : [];
  });
  if (problems.length) throw new WoskError(problems.slice(0, 20).join('\n'));
}

/**
 * Reads these keys again and enqueues them, keeping their tokens and leaving the cursor alone.
 * It runs in the caller's process, so the keys, which may be CPFs, never reach Temporal.
 */
export async function captureByKey(
  stores: Stores,
  service: Service,
  keys: readonly string[],
  { actor, force = false }: { actor: string; force?: boolean },
): Promise<KeyCapture> {
  checkKeys(service, keys);
  const result: KeyCapture = { items: [], missing: [] };
  for (const some of chunk([...new Set(keys)], 500)) {
    const found = await service.find(stores, some);
    const items = await service.enqueue(stores, [...new Set([...found.values()].flat())], force ? 'force' : 'always');
    const tokens = items.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token);
    const action = force ? 'capture --force' : 'capture';
    await audit(stores.ledger.db, { actor, action, acao: service.name }, tokens);
    result.items.push(...items);
    result.missing.push(...some.filter((key) => !found.has(key)));
  }
  return result;
}
