/* global module */
/** The layers of docs/architecture.md. Imports of types count too. */

/** From the top. A folder imports only those on the lines below its own. */
const LAYERS = {
  activities: [
    ['services'],
    ['jobs'],
    ['health'],
    ['illi', 'protheus'],
    ['delivery'],
    ['capture'],
    ['linx', 'ledger', 'mail'],
    ['platform'],
  ],
  workers: [['cli'], ['runtime'], ['http', 'doctor'], ['operations'], ['setup']],
};
const CUPOM = '^activities/services/protheus-cupom-fiscal/';
const PRODUCT = '^(workflows|activities|workers)/';

const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

const layerRules = Object.entries(LAYERS).flatMap(([root, layers]) =>
  layers.flatMap((layer, depth) =>
    layer.map((folder) => {
      const allowed = [folder, ...layers.slice(depth + 1).flat()];
      return rule(
        `layer-${folder}`,
        `Inside ${root}/, ${folder}/ imports only ${allowed.join(', ')}.`,
        { path: `^${root}/${folder}/` },
        { path: `^${root}/`, pathNot: `^${root}/(${allowed.join('|')})/` },
      );
    }),
  ),
);

const placeRules = Object.entries(LAYERS).map(([root, layers]) =>
  rule(
    `no-layer-in-${root}`,
    'Put the file in one of the layers, or add its folder to LAYERS.',
    {},
    { path: `^${root}/`, pathNot: `^${root}/(index\\.ts$|(${layers.flat().join('|')})/)` },
  ),
);

module.exports = {
  forbidden: [
    ...layerRules,
    ...placeRules,
    rule(
      'no-cycle',
      'Move what both files need into a third.',
      { path: PRODUCT },
      // Temporal's types make one loop: a workflow names the type of its activities, and they name its type to start it.
      { circular: true, viaOnly: { pathNot: '^activities/index\\.ts$' } },
    ),
    rule(
      'cupom-internals',
      "Outside the cupom's folder, import only its index.ts.",
      { path: PRODUCT, pathNot: CUPOM },
      { path: CUPOM, pathNot: `${CUPOM}index\\.ts$` },
    ),
    rule(
      'no-sandbox',
      'Only the demo and sandbox commands import sandbox/.',
      { path: PRODUCT, pathNot: '^workers/cli/(demo|sandbox)\\.ts$' },
      { path: '^sandbox/' },
    ),
    rule(
      'no-workers',
      'Imports point one way: workers, activities, the contract.',
      { path: '^(workflows|activities)/' },
      { path: '^workers/' },
    ),
    rule(
      'use-the-contract',
      "Activities import the contract, and a workflow's type at most.",
      { path: '^activities/' },
      { path: '^workflows/(?!contract\\.ts$)', dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'activity-types-only',
      'Workflows import activity types only.',
      { path: '^workflows/' },
      { path: '^activities/', dependencyTypesNot: ['type-only'] },
    ),
    rule('deterministic', 'Workflows use nothing of Node.', { path: '^workflows/' }, { dependencyTypes: ['core'] }),
  ],
  options: {
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    doNotFollow: { path: 'node_modules' },
  },
};
