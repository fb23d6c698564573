/** An error whose message we wrote and which holds no personal data, so it may reach a log or a history. */
export class WoskError extends Error {
  override name = 'WoskError';
}

export interface DriverError extends Partial<Error> {
  /** SQL Server's number for the error. */
  number?: number;
  precedingErrors?: DriverError[];
}

/** "The transaction ended in the trigger", which SQL Server adds after the trigger's own words. */
export const ENDED_IN_TRIGGER = 3609;

/** All that one statement raised, in order. `mssql` throws the last error, and hangs the earlier ones on it. */
export function errorsOf(error: unknown): DriverError[] {
  const last = (error ?? {}) as DriverError;
  return [...(last.precedingErrors ?? []), last];
}

/** The whole message, for the ledger and the operator's terminal. */
export function messageOf(error: unknown): string {
  if (error instanceof WoskError) return error.message;
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  const raised = errorsOf(error).filter(({ number }, i) => i === 0 || number !== ENDED_IN_TRIGGER);
  const message = [...new Set(raised.map((each) => String(each.message ?? error)))].join(' ');
  // Temporal's client says "Failed to create schedule", and leaves the server's reason in the cause.
  const cause = (error as DriverError | undefined)?.cause;
  const reason = cause ? messageOf(cause) : '';
  return message.includes(reason) ? message : `${message}: ${reason}`;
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
