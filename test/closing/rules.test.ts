import { range } from 'es-toolkit';
import fc from 'fast-check';
import { skippedBetween } from '../../activities/services/protheus-cupom-fiscal/closing/gaps';
import { expectedSales } from '../../activities/services/protheus-cupom-fiscal/closing/silence';

test('the gaps are exactly the numbers between the least and the greatest that no run holds', () => {
  const run = fc.record({ first: fc.integer({ min: 1, max: 60 }), more: fc.nat(8), day: fc.constantFrom('a', 'b') });
  fc.assert(
    fc.property(fc.array(run, { minLength: 1 }), (some) => {
      const runs = some.map(({ first, more, day }) => ({ first, last: first + more, day }));
      const numbersIn = (ranges) => ranges.flatMap(({ first, last }) => range(first, last + 1));
      const used = numbersIn(runs);
      const missing = range(Math.min(...used), Math.max(...used)).filter((number) => !used.includes(number));
      expect(numbersIn(skippedBetween(runs))).toEqual(missing);
    }),
    { seed: 14 },
  );
});

test('a stray low number is put on its own day, and not on the first of the série', () => {
  const runs = [
    { first: 50_000, last: 50_400, day: '2026-03-01' },
    { first: 7, last: 7, day: '2026-03-15' },
  ];
  expect(skippedBetween(runs)).toEqual([{ first: 8, last: 49_999, days: ['2026-03-15'] }]);
});

// Day 0 had no sale. Each habit gives the sales of the day that is so many days later.
test.each([
  ['opens every day', () => 40, 40],
  ['always shuts on this day of the week', (day) => (day % 7 ? 40 : 0), 0],
  ['shuts on another day of the week', (day) => ((day + 1) % 7 ? 1 : 0), 1],
  [
    'opened on this day of the week only twice, before Christmas',
    (day) => (day % 7 || day === -7 || day === -14 ? 40 : 0),
    0,
  ],
  ['has yet to open', (day) => (day > 0 ? 40 : 0), 0],
  ['opened three days ago', (day) => (day < 0 && day > -4 ? 40 : 0), 0],
  ['opened eight days ago', (day) => (day < 0 && day > -9 ? 40 : 0), 40],
  ['has been silent for two weeks', (day) => (day < -14 ? 40 : 0), 40],
  ['was silent for three weeks, and came back', (day) => (Math.abs(day) > 10 ? 40 : 0), 40],
  ['closed over four weeks ago', (day) => (day < -28 ? 40 : 0), 0],
  ['sells now and then', (day) => (day % 7 === 0 || day % 3 === 0 ? 1 : 0), 0],
])('a shop that %s', (_, habit, expected) => {
  expect(expectedSales((day) => (day ? habit(day) : 0))).toBe(expected);
});
