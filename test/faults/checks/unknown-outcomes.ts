import { countBy } from 'es-toolkit';
import { TIMING, type Strike } from '../catalogue/fault';
import { WORKERS } from '../world';
import { NOT_RUN } from './destinations';
import type { Evidence, Item } from './evidence';

/** A verdict that the ledger could not take is safe once Temporal has it, which takes a moment. */
const HANDOVER_MS = 20_000;
/** Each worker has the default `PROTHEUS_CONCURRENCY`. */
const IN_FLIGHT = 4 * WORKERS;
/** A worker's death takes its four POSTs, and up to eight verdicts that wait to share a commit. */
const IN_ONE_WORKER = 12;
const FIRST_HOLD_MS = 5 * TIMING.RETRY_FIRST;

/** An unknown outcome is true if a fault explains it, and is otherwise objected to. */
interface Explanation {
  strike?: Strike;
  objection?: string;
}

type Post = ReturnType<Evidence['postsOf']['get']>[number];

const isClaim = ({ event }) => event === 'claimed';

const gaveVerdict = ({ behaviour, status }: Post) =>
  !behaviour ||
  behaviour.refuses ||
  behaviour.keepsNothing ||
  behaviour.kind === 'callback' ||
  NOT_RUN.includes(status);

/** P6: a late callback settles nothing if a later POST of its branch, whose reply was lost, may have its id. */
function hasRivalForCallback(evidence: Evidence, item: Item, claimedAt: number): boolean {
  const { cupons, pedidos, callbackOf, testimonyOf, abandonedAt } = evidence;
  const cameAt = callbackOf.get(item.document)?.acknowledgedAt;
  if (!cameAt || cameAt - claimedAt < TIMING.CALLBACK_TIMEOUT) return false;
  return [...cupons, ...pedidos]
    .filter(({ token, branch, cause }) => token !== item.token && branch === item.branch && cause === 'outcome unknown')
    .flatMap(({ token }) => [abandonedAt.get(token), testimonyOf.get(token)?.findLast(isClaim)?.at])
    .some((at) => at >= claimedAt && at <= cameAt);
}

export function explainUnknown(evidence: Evidence, item: Item): Explanation {
  const { token, document: doc, data } = item;
  const { world, testimonyOf, postsOf, callbackOf, shown, abandonedAt } = evidence;
  if (shown.has(doc)) return { objection: "Protheus's view shows it" };
  if (world.shop.sales.get(doc).forgotten)
    return { strike: world.disturbances.findLast(({ what }) => what === 'restore').strike };
  const post = postsOf.get(doc)?.at(-1);
  const callback = callbackOf.get(doc);
  if ((post && !gaveVerdict(post)) || callback?.state === 'lost' || callback?.plan.says)
    return { strike: post.behaviour.strike };

  // Steps from before an abandoned claim belong to an earlier POST, which did not run.
  const steps = (testimonyOf.get(token) ?? []).filter(({ at }) => at >= (abandonedAt.get(token) ?? 0));
  const claim = steps.findLast(isClaim);
  const [answer, record] = ['answered', 'recorded'].map(
    (step) => claim && steps.find(({ event, at }) => event === step && at >= claim.at),
  );
  /** A fault that struck one of these while the POST was under way. */
  function during(things: string[], objection: string): Explanation {
    // A worker can die, or lose the ledger, between storing a claim and announcing it.
    const [from, to] = claim ? [claim.at, (answer ?? claim).at + HANDOVER_MS] : [0, Date.parse(`${data}Z`)];
    const found = world.disturbances.filter(
      (one) =>
        things.includes(one.what) &&
        (!claim || (one.pid ?? claim.pid) === claim.pid) &&
        one.to >= from &&
        one.from <= to,
    );
    if (!found.length) return { objection };
    const signed = found.filter(({ strike }) => strike);
    return { strike: (claim ? signed[0] : signed.at(-1))?.strike ?? { name: 'a crash' } };
  }

  if (!answer) return during(['worker', 'ledger'], 'nothing came between its claim and its reply');
  if (!record) return during(['worker'], 'its verdict was received and thrown away');
  if (hasRivalForCallback(evidence, item, claim.at)) return { strike: { name: 'a late callback after a lost reply' } };
  const timedOut = answer.at - claim.at >= TIMING.PROTHEUS_TIMEOUT;
  const lost = during(
    timedOut ? ['protheus', 'worker'] : ['protheus'],
    callback
      ? `its callback is ${callback.state}`
      : post
        ? 'its verdict was recorded'
        : 'its POST was lost with no fault',
  );
  return lost.objection && timedOut ? { strike: { name: 'a busy machine' } } : lost;
}

/** The strike behind each cupom that only a person can settle. Protheus's true refusals are not the product's doing. */
function strikesOfLeft(evidence: Evidence): Strike[] {
  const unknown = evidence.cupons.filter(({ cause }) => cause === 'outcome unknown');
  return unknown.flatMap((item) => explainUnknown(evidence, item).strike ?? []);
}

export function leftByKind(evidence: Evidence): Record<string, number> {
  const lost = [...evidence.world.shop.sales.values()].filter(
    ({ doc, forgotten }) => forgotten && !evidence.itemsOf.has(doc) && !evidence.shown.has(doc),
  );
  const counts = countBy(strikesOfLeft(evidence), ({ name }) => name);
  return lost.length ? { ...counts, 'gone from a restored ledger': lost.length } : counts;
}

/** D6: a fault may leave those that were in flight, and one trial for each doubling of the hold's wait. */
export function* fewLeftForAPerson(evidence: Evidence) {
  const strikes = strikesOfLeft(evidence);
  const restores = evidence.world.disturbances.filter(({ what }) => what === 'restore').map(({ strike }) => strike);
  for (const strike of new Set(strikes)) {
    const left = strikes.filter((other) => other === strike).length;
    const trials = Math.ceil(Math.log2(1 + (strike.outageMs ?? 0) / FIRST_HOLD_MS));
    const isDeath = evidence.world.disturbances.some((one) => one.strike === strike && one.pid);
    const most = (isDeath ? IN_ONE_WORKER : IN_FLIGHT) * (1 + (strike.respites ?? 0)) + trials;
    if (left > most && !restores.includes(strike))
      yield `${strike.name} left ${left} cupons for a person, and may leave ${most}`;
  }
}
