import {
  CancellationScope,
  isCancellation,
  proxyActivities,
  proxyLocalActivities,
  TemporalFailure,
} from '@temporalio/workflow';
import type { ProtheusActivities } from '../../activities';
import { HEARTBEAT_TIMEOUT_MS, type Delivered, type Ready, type Standing } from '../contract';
import { RELEASE_NOTES, showUnrecorded } from './display';
import type { Waits } from './waits';

// A step is retried for as long as it takes. Running a step again is safe: the ledger's claim stops a second POST.
const retry = { initialInterval: '1s', maximumInterval: '30s' } as const;

/** Each retry of a local activity adds to the history, so they go in rounds of about five minutes. */
const ATTEMPTS_A_ROUND = 15;

/** After a round that failed the record is checked again, and in between the run can continue as new. */
function checkAgain(error: unknown): { kind: 'changed' } {
  if (isCancellation(error) || !(error instanceof TemporalFailure)) throw error;
  return { kind: 'changed' };
}

/** A local activity runs in the workflow's own task, which costs Temporal half as much as a regular one. */
const local = (summary: string, maximumAttempts = ATTEMPTS_A_ROUND) =>
  proxyLocalActivities<ProtheusActivities>({
    summary,
    retry: { ...retry, maximumAttempts },
    startToCloseTimeout: '6h',
    localRetryThreshold: '2s',
    // A POST in flight may yet bring a verdict, which a cancellation must not throw away.
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  });

const regular = (summary: string, maximumInterval: '30s' | '1h') =>
  proxyActivities<ProtheusActivities>({
    summary,
    retry: { ...retry, maximumInterval },
    startToCloseTimeout: '10m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  });

/** The activities of one record's run, under the names that the Web UI shows. */
export class Steps {
  constructor(
    private readonly token: string,
    private readonly waits: Waits,
  ) {}

  /**
   * The count of signals goes through the activity, so that the history has it. If a workflow task times out during
   * a check, a replay shows the signals that came meanwhile as if they had come before it.
   */
  async check(): Promise<Ready | Standing> {
    const { check } = local('conferir o registro');
    try {
      const { result, runId, signalCount } = await check(this.token, this.waits.signalCount);
      this.waits.forgetSignals(signalCount);
      this.waits.lastCheckedBy = runId;
      return result;
    } catch (error) {
      return checkAgain(error);
    }
  }

  async claimAndPost({ revision }: Ready): Promise<Standing> {
    const { claimAndPost } = local('reservar e enviar ao Protheus');
    const result = await claimAndPost(this.token, revision).catch(checkAgain);
    if (result.kind !== 'unrecorded') return result;
    showUnrecorded();
    // A regular activity, so that the verdict is in the history before this worker can die.
    const { recordVerdict } = regular('gravar a resposta do Protheus', '30s');
    return CancellationScope.nonCancellable(() => recordVerdict(this.token, result.posted));
  }

  /** Each is retried until it succeeds. A signal ends the wait for them, as the record may be due again. */
  async runFollowUps({ followUps }: Delivered): Promise<void> {
    if (!followUps.length) return;
    await this.waits.unlessSignalled(() =>
      Promise.all(followUps.map((name) => regular(name, '1h').runFollowUp(this.token, name))),
    );
  }

  async releaseIfAsked(): Promise<void> {
    const request = this.waits.takeReleaseRequest();
    if (!request) return;
    const outcome = await local('liberar, a pedido do operador', Infinity).release(this.token, request.lastCheckedBy);
    this.waits.note = RELEASE_NOTES[outcome];
  }
}
