/** Gives each stored callback to the POST that it is about. Protheus may use a `ZB_ID` again, and call back early. */
import { maxBy } from 'es-toolkit';
import { Situacao } from '../../workflows/contract';
import type { Stores } from '../capture/stores';
import {
  anyPostWithoutReply,
  assignCallback,
  callbackCandidates,
  postsInFlight,
  type CallbackFilter,
} from '../ledger/callback-matches';
import { appendAttempts, attemptRow } from '../ledger/history';
import { partsOfItem, withItem } from '../ledger/items';
import { groupBy } from '../platform/lists';
import { cut } from '../platform/text';
import { epochOf } from '../platform/time';
import { expectedOf, serviceOf, type ProtheusService } from './service';
import { judgeStoredCallback } from './store-callback';
import { stillMatters, storeVerdicts, wakeColumns } from './verdicts';

type Deps = Pick<Stores, 'ledger' | 'settings'>;

/** A callback, with one POST that was given its id. */
type Candidate = Awaited<ReturnType<typeof callbackCandidates>>[number];

export interface MatchOptions extends CallbackFilter {
  /** The item whose own workflow is asking, and so needs no signal. */
  askedBy?: string;
}

/**
 * Applies the callbacks that can be applied now, and says how many. The route and the sender each commit and then
 * call this, so whichever comes second sees the other.
 */
export async function matchCallbacks(deps: Deps, services: readonly ProtheusService[], options: MatchOptions = {}) {
  const { db } = deps.ledger;
  const names = services.map(({ name }) => name);
  if (!names.length || !(await callbackCandidates(db, options)).length) return 0;
  // In this order, a POST that ends meanwhile is seen either as in flight or as a candidate.
  const inFlight = await postsInFlight(db, names);
  const callbacks = groupBy(await callbackCandidates(db, options), ({ id }) => id);

  let matched = 0;
  for (const candidates of callbacks.values()) {
    const owner = newestOwner(candidates, deps.settings.CLAIM_MARGIN / 4);
    if (!owner || !names.includes(owner.acao)) continue;
    const mayGetTheId = ({ attempt, branch, data }: (typeof inFlight)[number]) =>
      attempt !== owner.attempt && sharesIds(owner, branch) && data >= owner.started_at && data <= owner.received_at;
    if (inFlight.some(mayGetTheId) || (await mayBeOfLostReply(deps, names, owner))) continue;
    if (await apply(deps, services, owner, options.askedBy)) matched++;
  }
  return matched;
}

/** The newest POST that began before the callback came. One that seems to have begun just after is a clock's error. */
function newestOwner(candidates: readonly Candidate[], clockErrorMs: number): Candidate | undefined {
  const startedWithin = (ms: number) =>
    candidates.filter(({ started_at, received_at }) => epochOf(started_at) <= epochOf(received_at) + ms);
  return maxBy(startedWithin(0), ({ started_at }) => epochOf(started_at)) ?? startedWithin(clockErrorMs)[0];
}

/** Each branch numbers its own requests, unless Protheus names another filial, or none, as the owner of the id. */
const sharesIds = (owner: Candidate, branch: string | null): boolean =>
  branch === owner.branch || owner.zb_filial !== owner.branch;

/** A callback that was put off may be matched only after its owner's wait has run out. */
const cameInTime = ({ situacao, cause, data, received_at }: Candidate): boolean =>
  situacao === Situacao.awaitingCallback || (cause === 'outcome unknown' && data > received_at);

/** The id's last known owner no longer waited for it, and a later POST, whose reply was lost, may have been given it. */
async function mayBeOfLostReply({ ledger }: Deps, services: readonly string[], owner: Candidate): Promise<boolean> {
  if (cameInTime(owner) || owner.situacao === Situacao.success) return false;
  const { branch, started_at: from, received_at: to } = owner;
  return anyPostWithoutReply(ledger.db, services, { branch, from, to });
}

function apply({ ledger, settings }: Deps, services: readonly ProtheusService[], owner: Candidate, askedBy?: string) {
  const { id, body, received_at, token, attempt } = owner;
  return withItem(ledger, token, async (tx, item) => {
    // The purge does not come back to an item, so a repeat that arrives after it leaves no text behind.
    const purged = item.situacao === Situacao.success && item.conteudo === null;
    if (!(await assignCallback(tx, id, token, purged))) return false;
    if (purged) return true;

    const service = serviceOf(services, item);
    const expected = expectedOf(service, settings, partsOfItem(item), item.branch ?? '');
    const verdict = judgeStoredCallback(body ?? '', expected, settings);
    const reply = cut(body ?? '', 8000);
    const posted = { attempt, startedAt: received_at, durationMs: 0, status: null, verdict };
    await appendAttempts(tx, [attemptRow(token, 'callback', posted, { request: null, reply })]);
    if (stillMatters(item, attempt, verdict)) {
      const changes = { retorno: reply, ...(token !== askedBy && wakeColumns(item)) };
      await storeVerdicts(tx, settings, [{ service, item, verdict, onLastPost: item.attempt === attempt, changes }]);
    }
    return true;
  });
}
