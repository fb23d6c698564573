/** Why a request was not carried out. The message is for the caller and may quote a customer, so it is never logged. */
export class Refusal extends Error {
  override name = 'Refusal';

  constructor(
    readonly reason: 'invalid' | 'unauthorized' | 'conflict' | 'too large' | 'unavailable',
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export const invalidFields = (problems: readonly string[]): Refusal => new Refusal('invalid', problems.join('; '));
