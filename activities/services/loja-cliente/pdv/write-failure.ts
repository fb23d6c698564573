import { codeOf, messageOf } from '../../../platform/errors';
import { Refusal } from '../../../platform/refusal';
import { LOCK_REFUSED } from '../../../linx/dialect';

export const conflict = (message: string): Refusal => new Refusal('conflict', `CLIENTES_VAREJO: ${message}`);

/** Date out of range, NULL, constraint, unique index and key, truncation (twice), rolled back in a trigger. */
const ROW_REFUSED = [242, 515, 547, 2601, 2627, 2628, 8152, 3609];
const RAISERROR = 50_000;

interface SqlError {
  number?: number;
  precedingErrors?: SqlError[];
}

/** Tells LINX's "no" to this row, which a retry will not change, from a LINX that could not answer. */
export function writeFailure(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  // A trigger's own message comes first. SQL Server then adds that the transaction ended in the trigger.
  const errors = [...((error as SqlError).precedingErrors ?? []), error as SqlError];
  const message = messageOf(errors[0]);
  const refused =
    codeOf(error).startsWith('SQLITE_CONSTRAINT') ||
    // THROW takes any number from 50,000. Babelfish numbers its own faults in the millions.
    errors.some(({ number = 0 }) => ROW_REFUSED.includes(number) || (number >= RAISERROR && number < 1_000_000));
  if (refused && message !== LOCK_REFUSED) return conflict(message);
  return new Refusal('unavailable', 'CLIENTES_VAREJO: o LINX não confirmou a gravação; envie novamente', {
    cause: error,
  });
}
