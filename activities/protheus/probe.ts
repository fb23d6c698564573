import { noteOutcomes, type HoldOwner } from '../delivery/hold';
import { timestamp } from '../platform/time';
import type { Protheus, ProbeFailure } from './client';

/** How long an answer vouches for Protheus. */
const TRUSTED_MS = 2000;

/**
 * A record that is posted to a silent Protheus becomes an unknown outcome. So after an idle spell or a failure,
 * a GET must be answered before the next record goes.
 */
export class Probe {
  private trustedUntil = 0;
  private asking: Promise<ProbeFailure | undefined> | undefined;

  constructor(
    private readonly protheus: Protheus,
    private readonly owner: HoldOwner,
    private readonly stopping: AbortSignal,
  ) {}

  get isNeeded(): boolean {
    return Date.now() >= this.trustedUntil;
  }

  /** Tells it whether Protheus has just given a verdict. */
  note(answered: boolean): void {
    this.trustedUntil = answered ? Date.now() + TRUSTED_MS : 0;
  }

  /** Gives the reason if Protheus does not answer, and then holds it. Callers share one GET. */
  async run(): Promise<ProbeFailure | undefined> {
    return this.isNeeded ? (this.asking ??= this.ask().finally(() => (this.asking = undefined))) : undefined;
  }

  private async ask(): Promise<ProbeFailure | undefined> {
    const startedAt = timestamp();
    const problem = await this.protheus.probe({ signal: this.stopping });
    this.note(!problem);
    if (!problem || this.stopping.aborted) return problem;
    const failure = {
      kind: problem.loginRefused ? 'login refused' : 'not run',
      reason: problem.reason,
      general: true,
    } as const;
    const outcome = { branch: null, startedAt, trial: true, failedBefore: false, failure };
    await this.owner.ledger.transaction((tx) => noteOutcomes(tx, this.owner, [outcome]));
    return problem;
  }
}
