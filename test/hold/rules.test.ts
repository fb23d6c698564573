import fc from 'fast-check';
import { afterOutcome, heldBranches, policyOf, turnFor, withTrialTaken } from '../../activities/delivery/hold-rules';
import { timestamp } from '../../activities/platform/time';
import { loadSettings } from '../../workers/setup/configuration';

const settings = loadSettings({}, []);
const MINUTE = 60_000;
const START = Date.UTC(2027, 0, 1);
const NO_VERDICT = { kind: 'no verdict', reason: 'HTTP 504' };

/** Sends an endless backlog for a time, four requests at once, and gives each request that went. */
function simulate({ branches, failureOf, minutes, latencyMs = 500, destination = 'protheus' }) {
  const policy = policyOf(destination, settings);
  const sent = [];
  let [streaks, inFlight, next] = [{ branches: {} }, [], 0];
  for (let now = START; now < START + minutes * MINUTE; now += 250) {
    for (const request of inFlight.filter(({ endsAt }) => endsAt <= now)) {
      streaks = afterOutcome(streaks, request, policy, now);
    }
    inFlight = inFlight.filter(({ endsAt }) => endsAt > now);
    for (let tries = 0; inFlight.length < settings.PROTHEUS_CONCURRENCY && tries < 4 * branches.length; tries++) {
      const branch = branches[next++ % branches.length];
      const turn = turnFor(streaks, branch, now);
      // As the dispatcher does, the whole destination is tried on a branch that is not known to fail.
      const isPoorTrial = streaks.all?.hold && heldBranches(streaks).includes(branch) && tries < branches.length;
      if (turn === 'held' || isPoorTrial) continue;
      if (turn === 'trial') streaks = withTrialTaken(streaks, branch, timestamp(now + 3 * MINUTE));
      const [startedAt, endsAt, failure] = [timestamp(now), now + latencyMs, failureOf(branch, now - START)];
      const request = { branch, startedAt, endsAt, failure, trial: turn === 'trial', failedBefore: false };
      inFlight.push(request);
      sent.push({ ...request, at: now - START });
    }
  }
  return { sent, streaks, failed: sent.filter(({ failure }) => failure) };
}

const someBranches = fc.array(fc.constantFrom('A', 'B', 'C', 'D', 'E', 'constructor'), { minLength: 1, maxLength: 8 });
const check = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 40 });

test('D6 ten minutes of any outage leave at most 12 records for a person', () => {
  const failure = fc.constantFrom(NO_VERDICT, { ...NO_VERDICT, words: 'the same' });
  check(someBranches, failure, fc.constantFrom(250, 2000, 120_000), (branches, failure, latencyMs) => {
    const { failed } = simulate({ branches, failureOf: () => failure, minutes: 10, latencyMs });
    expect(failed.length).toBeLessThanOrEqual(12);
  });
});

test('D6 the wait between trials doubles up to 15 minutes, and the first verdict ends the hold', () => {
  const { failed, sent } = simulate({
    branches: ['A'],
    failureOf: (_, at) => (at < 60 * MINUTE ? NO_VERDICT : undefined),
    minutes: 76,
  });
  const trials = failed.filter(({ trial }) => trial).map(({ at }) => at);
  const waits = trials.slice(1).map((at, i) => (at - trials[i] - 500) / 1000);
  expect(waits).toEqual([10, 20, 40, 80, 160, 320, 640, 900, 900]);
  expect(sent.at(-1)).toMatchObject({ trial: false, failure: undefined });
});

test('D6 a failure that only some branches get holds those alone', () => {
  const failure = fc.constantFrom(NO_VERDICT, { kind: 'login refused', reason: 'HTTP 401' });
  check(fc.subarray(['A', 'B'], { minLength: 1 }), failure, (bad, failure) => {
    const failureOf = (branch) => (bad.includes(branch) ? failure : undefined);
    const { sent, failed, streaks } = simulate({ branches: ['A', 'B', 'C', 'D'], failureOf, minutes: 10 });
    expect([streaks.all?.hold, heldBranches(streaks).sort()]).toEqual([undefined, bad]);
    expect(failed.length).toBeLessThanOrEqual(12 * bad.length);
    // Four at once, half a second each, could send 4,800.
    expect(sent.length).toBeGreaterThan(4500);
  });
});

test('D6 a refused password is tried ever more rarely', () => {
  const failureOf = () => ({ kind: 'login refused', reason: 'HTTP 401', general: true });
  const { sent } = simulate({ branches: ['A'], failureOf, minutes: 240 });
  expect(sent.filter(({ at }) => at > 120 * MINUTE)).toHaveLength(2);
});

test('D2 a destination that takes no request is tried at least each RETRY_MOST', () => {
  const failureOf = () => ({ kind: 'not run', reason: 'ECONNREFUSED', general: true });
  const { sent } = simulate({ branches: ['A'], failureOf, minutes: 10 });
  expect(sent.at(-1).at - sent.at(-2).at).toBe(settings.RETRY_MOST + 500);
});

test('refusals in words of their own are verdicts, and hold nothing', () => {
  let count = 0;
  const failureOf = () => ({ ...NO_VERDICT, words: `produto ${count++}` });
  expect(simulate({ branches: ['A', 'B'], failureOf, minutes: 1 }).sent.filter(({ trial }) => trial)).toEqual([]);
});
