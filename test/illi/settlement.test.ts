import fc from 'fast-check';
import { changesFor } from '../../activities/illi/claims';
import { epochOf } from '../../activities/platform/time';
import { loadSettings } from '../../workers/setup/configuration';

const settings = loadSettings({}, []);
const NOW = Date.UTC(2026, 0, 1);

const verdict = fc.constantFrom(
  { situacao: 2, message: 'OK' },
  { situacao: 4, cause: 'rejected', message: 'não' },
  { situacao: 4, cause: 'unreachable', message: 'nada' },
);
const situation = fc
  .record({
    version: fc.integer({ min: 1, max: 3 }),
    newer: fc.nat(2),
    doubt: fc.option(fc.constant(1), { freq: 2 }),
    failures: fc.nat(2000),
    takenOver: fc.option(fc.constantFrom(0, 1, 2, 4), { freq: 2 }),
    sent: fc.option(fc.record({ verdict, lost: fc.boolean() }), { nil: undefined }),
  })
  .map(({ version, newer, doubt, failures, takenOver, sent }) => {
    const claim = { token: 't', attempt: 'mine', version, doubt, failures, due_at: '2025-01-01 00:00:00.000' };
    const mine = takenOver === null;
    const item = { attempt: mine ? 'mine' : 'theirs', situacao: takenOver ?? 1, version: version + newer };
    const result = sent && {
      ...sent,
      mayLandLater: sent.lost && sent.verdict.cause === 'unreachable',
      reply: '',
      durationMs: 1,
    };
    return { claim, item, mine, sent: result, changes: changesFor({ claim, sent: result }, item, settings, NOW) };
  });

const holds = (when, then) =>
  fc.assert(
    fc.property(situation.filter(when), (s) => void then(s)),
    { seed: 1, numRuns: 300 },
  );

test("D1 an old version's result never settles a newer one", () =>
  holds(
    ({ claim, item }) => item.version > claim.version,
    ({ changes }) => expect([undefined, 0]).toContain(changes.situacao),
  ));

test("D1 a sender that lost its claim never ends another's", () =>
  holds(
    ({ mine, item }) => !mine && item.situacao === 1,
    ({ changes }) => expect(['', 'version']).toContain(Object.keys(changes).join()),
  ));

test('D1 an old version sent after its claim was lost has the newest sent again', () =>
  holds(
    ({ mine, sent, claim, item }) => !mine && sent && item.version > claim.version,
    ({ item, changes }) => {
      expect(changes.version).toBeGreaterThan(item.version);
      expect(item.situacao === 1 || changes.situacao === 0).toBe(true);
    },
  ));

test('D1 an item stops being due only on a verdict for its newest version, with no older one in doubt', () =>
  holds(
    ({ mine }) => mine,
    ({ claim, item, sent, changes }) => {
      const inDoubt = sent?.verdict.situacao === 2 && (claim.doubt ?? Infinity) < claim.version;
      const final = !!sent && sent.verdict.cause !== 'unreachable' && item.version === claim.version && !inDoubt;
      expect(changes.due_at === null).toBe(final);
      expect([0, 2, 4]).toContain(changes.situacao);
    },
  ));

test('D1 a request that may yet land is remembered', () =>
  holds(
    ({ mine, sent }) => mine && sent?.mayLandLater,
    ({ claim, changes }) => expect(changes.doubt).toBe(claim.doubt ?? claim.version),
  ));

test('D2 no verdict backs off, from the first wait to the longest', () =>
  holds(
    ({ mine, sent, claim, item }) => mine && sent?.verdict.cause === 'unreachable' && item.version === claim.version,
    ({ claim, changes }) => {
      expect(changes.failures).toBe(claim.failures + 1);
      expect(epochOf(changes.due_at) - NOW).toBe(Math.min(1000 * 2 ** claim.failures, 3_600_000));
    },
  ));
