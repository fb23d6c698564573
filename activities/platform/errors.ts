/** An error whose message we wrote and which holds no personal data, so it may reach a log or a history. */
export class WoskError extends Error {
  override name = 'WoskError';
}

/** The whole message, for the ledger and the operator's terminal. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return String((error as Partial<Error> | undefined)?.message ?? error);
}

/** The driver's code for an error: `ECONNREFUSED`, `ER_LOCK_DEADLOCK`, `EREQUEST`. */
export function codeOf(error: unknown): string {
  return String((error as { code?: string | number } | undefined)?.code ?? '');
}

/**
 * What a log or a history may say of an error. Drivers and triggers quote row values in their messages,
 * so a foreign error is reduced to its class, its codes and the place that threw it.
 */
export function safeMessage(error: unknown): string {
  if (error instanceof WoskError) return error.message;
  const { name = 'Error', number, stack = '' } = (error ?? {}) as Partial<Error> & { number?: unknown };
  const place = /^\s+at .*?([\w.-]+:\d+):\d+\)?$/m.exec(stack)?.[1];
  return [name, codeOf(error), typeof number === 'number' && number, place && `at ${place}`].filter(Boolean).join(' ');
}
