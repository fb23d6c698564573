/* global module, require */
const protojson = require.resolve('protobufjs/ext/protojson', { paths: [require.resolve('@temporalio/proto')] });

module.exports = {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  globalSetup: '<rootDir>/test/support/global-setup.ts',
  setupFiles: ['<rootDir>/test/support/each-file.ts'],
  transform: {
    '\\.ts$': ['@swc/jest', { jsc: { parser: { syntax: 'typescript' }, target: 'es2023' } }],
  },
  moduleNameMapper: {
    // A dynamic import must name the compiled file, which does not exist under jest.
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1'],
    // npm gives each Temporal package its own protobufjs, and a history converts to and from JSON only within one.
    '^protobufjs/ext/protojson$': protojson,
  },
  testTimeout: 60_000,
  // Most tests wait for a server or a timer, so even two cores keep this many busy.
  maxWorkers: 3,
};
