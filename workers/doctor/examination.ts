import { messageOf, WoskError } from '../../activities/platform/errors';
import { redacted } from '../../activities/platform/secrets';

/** What a check found. Whatever is wrong comes with the way to mend it. */
export type Note =
  { level: 'ok' | 'skipped'; message: string } | { level: 'warning' | 'error'; message: string; fix: string };

export type Finding = { check: string } & Note;

export const ok = (message: string): Note => ({ level: 'ok', message });
export const skipped = (message: string): Note => ({ level: 'skipped', message });
export const warning = (message: string, fix: string): Note => ({ level: 'warning', message, fix });
export const error = (message: string, fix: string): Note => ({ level: 'error', message, fix });

/** The notes, or an all-clear where there are none. */
export const orOk = (notes: Note[], message: string): Note[] => (notes.length ? notes : [ok(message)]);

/** Runs checks one after another. One that throws or hangs becomes a finding, and the next still runs. */
export class Examination {
  readonly findings: Finding[] = [];

  constructor(
    readonly timeoutMs: number,
    private readonly secrets: readonly string[],
  ) {}

  note(check: string, ...notes: Note[]): void {
    for (const note of notes) this.findings.push({ check, ...note });
  }

  /** `fix` is the advice if `work` throws or hangs. Says whether the check found no error. */
  async check(name: string, fix: string, work: () => Promise<Note | Note[]>): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new WoskError(`No answer in ${this.timeoutMs / 1000} s.`)), this.timeoutMs);
    });
    const found = await Promise.race([work(), deadline]).catch((thrown) => error(this.describe(thrown), fix));
    clearTimeout(timer);
    const notes = [found].flat();
    this.note(name, ...notes);
    return notes.every(({ level }) => level !== 'error');
  }

  /** A driver or a server may quote what it was given. Our own messages never do. */
  private describe(thrown: unknown): string {
    if (thrown instanceof WoskError && !thrown.cause) return thrown.message;
    return redacted(messageOf(thrown), this.secrets);
  }
}
