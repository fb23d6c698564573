import { codeOf, ENDED_IN_TRIGGER, errorsOf, messageOf } from '../../../platform/errors';
import { Refusal } from '../../../platform/refusal';
import { LOCK_REFUSED } from '../../../linx/dialect';
import { isTransient } from '../../../linx/linx';

export const conflict = (message: string): Refusal => new Refusal('conflict', `CLIENTES_VAREJO: ${message}`);

/** Date out of range, NULL, constraint, unique index and key, truncation (twice), rolled back in a trigger. */
const ROW_REFUSED = [242, 515, 547, 2601, 2627, 2628, 8152, ENDED_IN_TRIGGER];
const RAISERROR = 50_000;

/** Tells LINX's "no" to this row, which a retry will not change, from a LINX that could not answer. */
export function writeFailure(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  const message = messageOf(error);
  const refused =
    codeOf(error).startsWith('SQLITE_CONSTRAINT') ||
    // THROW takes any number from 50,000. Babelfish numbers its own faults in the millions.
    errorsOf(error).some(
      ({ number = 0 }) => ROW_REFUSED.includes(number) || (number >= RAISERROR && number < 1_000_000),
    );
  if (refused && message !== LOCK_REFUSED && !isTransient(error)) return conflict(message);
  return new Refusal('unavailable', 'CLIENTES_VAREJO: o LINX não confirmou a gravação; envie novamente', {
    cause: error,
  });
}
