import type { Telemetry } from '../../../platform/telemetry';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import {
  ACTIVITY_BUDGET_MS,
  CUPOM_SERVICE,
  Situacao,
  type CupomStep,
  type Posted,
} from '../../../../workflows/contract';
import type { Stores } from '../../../capture/stores';
import { safeMessage } from '../../../platform/errors';
import { keptReply } from '../../../platform/http';
import type { Bodies } from '../../../ledger/history';
import { getItem, partsOfItem } from '../../../ledger/items';
import { isPaused } from '../../../ledger/state';
import { isClosed, type Item } from '../../../ledger/tables';
import { Breaker } from '../../../protheus/breaker';
import { CUPOM_RESOURCE, type Protheus } from '../../../protheus/client';
import { addressRefusal, judgeReply, unreachable } from '../../../protheus/reply';
import { epochOf, timestamp } from '../../../platform/time';
import { enqueueCupons } from '../capture/enqueue';
import { rereadCupons } from '../capture/find';
import { mayBeInProtheus } from '../capture/placement';
import { cupomOf, GONE } from '../cupom';
import { masked } from '../rules/masking';
import { assess, LEFT_LINX, lookUpProtheus, type Assessment } from './assess';
import { matchCallbacks } from './callbacks';
import { stepOf } from './step';
import { claim, expire, hold, isOverdue, record, settlePresent, settleUnposted, wakeDependants } from './transitions';

const READY = { kind: 'ready' } as const;
const GATE_POLL_MS = 250;
const HEAD_START_MS = 5;

/** What a cupom's workflow asks for: each call takes the cupom as far as it can go now, and says where it stands. */
export class CupomSender {
  private readonly turn: pLimit.Limit;
  private readonly breaker: Breaker;

  constructor(
    private readonly stores: Stores & Telemetry,
    private readonly protheus: Protheus,
    /** Called when other cupons have been made due. */
    private readonly onDue: () => void,
  ) {
    this.turn = pLimit(stores.settings.PROTHEUS_CONCURRENCY);
    this.breaker = new Breaker(
      (refusal) => protheus.probe({ refusal }).then((problem) => problem?.reason),
      stores.settings,
    );
  }

  async deliver(token: string, signal: AbortSignal): Promise<CupomStep> {
    const until = Date.now() + ACTIVITY_BUDGET_MS;
    let waited = false;
    while (!signal.aborted && Date.now() < until) {
      const step = await this.advance(await this.current(token), waited, signal);
      // A cupom that was just read afresh is not read again: one that differs at each read would never go.
      waited = step === 'shut';
      if (step === 'shut') await this.gateOpen(signal, until);
      else if (step) return step;
    }
    return READY;
  }

  /** Reads the ledger alone, so a callback closes its workflow without queueing behind the POSTs. */
  async review(token: string): Promise<CupomStep> {
    const item = await this.current(token);
    return isClosed(item) || item.situacao === Situacao.awaitingCallback ? this.stepAt(item) : READY;
  }

  async record(token: string, posted: Posted, bodies?: Bodies): Promise<CupomStep> {
    const item = await record(this.stores, token, posted, bodies);
    const { verdict } = posted;
    const early =
      'zbId' in verdict && (await matchCallbacks(this.stores, { filial: verdict.zbFilial, id: verdict.zbId }, false));
    if (early || item.due_at) this.onDue();
    return this.stepAt(early ? await getItem(this.stores.ledger.db, token) : item);
  }

  private async current(token: string): Promise<Item> {
    const item = await getItem(this.stores.ledger.db, token);
    if (!isOverdue(item)) return item;
    await matchCallbacks(this.stores);
    return expire(this.stores, token);
  }

  /** Gives nothing if the row changed meanwhile, and `shut` if Protheus is paused or down. */
  private async advance(seen: Item, waited: boolean, signal: AbortSignal): Promise<CupomStep | 'shut' | undefined> {
    const { stores } = this;
    if (seen.cause === 'outcome unknown' && (await lookUpProtheus(stores, [seen]))(seen) === 'same') {
      return this.stepAt(await settlePresent(stores, seen));
    }
    if (isClosed(seen) || mayBeInProtheus(seen)) return this.stepAt(seen);

    const assessment = await this.assessAfresh(seen, waited);
    switch (assessment?.kind) {
      case undefined:
        return undefined;
      case 'present':
        return this.stepAt(await settlePresent(stores, seen));
      case 'held': {
        const item = await hold(stores, seen, assessment.hold);
        return item && !(await this.originArrived(item)) ? this.stepAt(item) : undefined;
      }
      case 'ready':
        return this.send(seen, JSON.stringify(assessment.body), signal);
    }
  }

  /** The flag hides later corrections from capture, so a cupom that has waited at all is read from LINX again. */
  private async assessAfresh(item: Item, waited: boolean): Promise<Assessment | undefined> {
    const { stores } = this;
    const justCaptured =
      item.situacao === Situacao.pending &&
      !item.blocker_type &&
      item.digest !== GONE &&
      Date.now() - epochOf(item.data) < stores.settings.RECHECK_INTERVAL;
    if (waited || !justCaptured) {
      const records = (await rereadCupons(stores, [item])).get(item.token) ?? [];
      const changed = records.filter(({ digest }) => digest !== item.digest);
      const stored = await enqueueCupons(stores, changed, 'changed');
      if (stored.some(({ outcome }) => outcome === 'enqueued')) this.onDue();
      if (changed.length && (await getItem(stores.ledger.db, item.token)).version !== item.version) return undefined;
      if (changed.length === records.length && !item.duplicate_of) return LEFT_LINX;
    }
    return (await assess(stores, [item]))[0];
  }

  /** An origin delivered while this cupom was being assessed found nobody to wake. */
  private async originArrived({ situacao, blocker_token }: Item): Promise<boolean> {
    if (situacao !== Situacao.suspended || !blocker_token) return false;
    return (await getItem(this.stores.ledger.db, blocker_token)).situacao === Situacao.success;
  }

  private async send(item: Item, request: string, signal: AbortSignal): Promise<CupomStep | 'shut' | undefined> {
    const sent = await this.turn(() => this.claimAndPost(item, request, signal));
    if (sent === undefined || sent === 'shut' || 'kind' in sent) return sent;
    const { posted, reply } = sent;
    // Storing a verdict holds the event loop. Where cupons queue for Protheus, the next one gets on the wire first.
    if (this.turn.pendingCount) await sleep(HEAD_START_MS);
    try {
      return await this.record(item.token, posted, { request, reply });
    } catch (error) {
      // The verdict must outlive the ledger's outage and this worker, so it goes to the workflow's history.
      this.stores.log.error({ token: item.token, error: safeMessage(error) }, 'verdict not recorded yet');
      const verdict = { ...posted.verdict, message: masked(posted.verdict.message, cupomOf(item)) };
      return { kind: 'unrecorded', posted: { ...posted, verdict } };
    }
  }

  /** Only this holds one of Protheus's threads, so the next cupom goes while this one's verdict is being stored. */
  private async claimAndPost(item: Item, request: string, signal: AbortSignal) {
    const { stores } = this;
    const health = await this.breaker.health();
    if (health.kind === 'down' || signal.aborted) return 'shut';
    if (health.kind === 'fell') {
      const failed = await settleUnposted(stores, item, unreachable(health.reason));
      return failed && this.stepAt(failed);
    }
    const claimed = await claim(stores, item);
    if (claimed === undefined || claimed === 'paused') return claimed && 'shut';

    const started = Date.now();
    const [filial = '', doc = '', serie] = partsOfItem(item);
    const exchange = await this.protheus.post({
      resource: CUPOM_RESOURCE,
      filial,
      body: request,
      startBy: claimed.startBy,
    });
    const durationMs = Date.now() - started;
    const judged = judgeReply(
      exchange,
      { filial, doc, serie, subjects: stores.settings.PROTHEUS_DUPLICATE_SUBJECTS },
      stores.settings.PROTHEUS_CONTRACT,
    );
    // Secrets go only now: one that is also an ordinary word must not change the verdict.
    const redact = (text: string) => this.protheus.redact(text);
    const verdict = { ...judged, message: redact(judged.message) };
    this.breaker.report(!('cause' in verdict) || verdict.cause === 'rejected', started, addressRefusal(exchange));
    stores.events.emit('attempt', { service: CUPOM_SERVICE, situacao: verdict.situacao, durationMs });
    const { status, reply } = keptReply(exchange, redact);
    return { reply, posted: { attempt: claimed.attempt, startedAt: timestamp(started), durationMs, status, verdict } };
  }

  /** Waiting here keeps the backlog pending in Temporal's queue, at no cost to any history. */
  private async gateOpen(signal: AbortSignal, until: number): Promise<void> {
    while (!signal.aborted && Date.now() < until) {
      if (!(await isPaused(this.stores.ledger.db, 'protheus')) && (await this.breaker.health()).kind === 'up') return;
      await sleep(GATE_POLL_MS);
    }
  }

  private async stepAt(item: Item): Promise<CupomStep> {
    const { ledger, log, settings } = this.stores;
    if (item.situacao === Situacao.success && (await wakeDependants(ledger.db, item))) this.onDue();
    const { token, situacao, cause } = item;
    log[cause ? 'warn' : 'info']({ service: CUPOM_SERVICE, token, situacao, cause: cause ?? undefined }, 'cupom');
    return stepOf(item, settings);
  }
}
