/** Temporal has no store for a fact, so the note of a Schedule that never runs says which ledger the namespace uses. */
import { ScheduleNotFoundError, type Client } from '@temporalio/client';

export const NOTE_SCHEDULE = 'wosk-ledger';

export const noteText = (ledgerId: string, claims = 0): string =>
  `This namespace uses the wosk ledger ${ledgerId}, and has seen ${claims} of its claims`;

/** Nothing, where no worker has bound the namespace to a ledger. */
export async function readNote(temporal: Client): Promise<{ text: string; claims: number } | undefined> {
  try {
    const { note: text = '' } = (await temporal.schedule.getHandle(NOTE_SCHEDULE).describe()).state;
    return { text, claims: Number(/has seen (\d+)/.exec(text)?.[1] ?? 0) };
  } catch (error) {
    if (error instanceof ScheduleNotFoundError) return undefined;
    throw error;
  }
}

/** Pausing what is paused only sets its note. */
export function writeNote(temporal: Client, ledgerId: string, claims: number): Promise<void> {
  return temporal.schedule.getHandle(NOTE_SCHEDULE).pause(noteText(ledgerId, claims));
}
