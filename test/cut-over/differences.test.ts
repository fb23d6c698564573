import fc from 'fast-check';
import { differences } from '../../workers/operations/cut-over/compare/differences';

const line = fc.record({ CODE: fc.constantFrom('a', 'b', 'c'), QUANT: fc.integer({ min: 0, max: 3 }) });
const lines = fc.array(line, { minLength: 1, maxLength: 40 });
const withShuffled = lines.chain((all) =>
  fc.tuple(fc.constant(all), fc.shuffledSubarray(all, { minLength: all.length })),
);
const seeded = { seed: 13, numRuns: 200 };

test('lines in any order are the same lines', () => {
  fc.assert(
    fc.property(withShuffled, ([php, ours]) => expect(differences({ ITENS: php }, { ITENS: ours })).toEqual([])),
    seeded,
  );
});

test('one changed value is one difference, in any order of the lines', () => {
  fc.assert(
    fc.property(withShuffled, ([php, [first, ...rest]]) =>
      expect(differences({ ITENS: php }, { ITENS: [...rest, { ...first, QUANT: 9 }] })).toEqual([
        { field: 'ITENS.QUANT', php: first.QUANT, ours: 9 },
      ]),
    ),
    seeded,
  );
});

test.each([
  [{ A: 999.9999999999999 }, { A: 1000 }, []],
  [{ A: 1000.01 }, { A: 1000 }, ['A']],
  [{ A: '001' }, { A: '1' }, ['A']],
  [{ A: null }, { A: '' }, ['A']],
  [{ A: [{ B: 1 }, { B: 1 }] }, { A: [{ B: 1 }] }, ['A.length']],
  [{ A: [{ B: 1 }] }, {}, ['A.length']],
])('%j and %j differ in %j', (php, ours, fields) => {
  expect(differences(php, ours).map(({ field }) => field)).toEqual(fields);
});
