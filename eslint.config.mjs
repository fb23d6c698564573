import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const forbid = (files, patterns, ignores = []) => ({
  files,
  ignores,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
});
const sandbox = { regex: '\\.\\./sandbox/', message: 'Only the demo and sandbox commands import sandbox/.' };
const workers = { regex: '\\.\\./workers/', message: 'Imports point one way: workers, activities, the contract.' };

export default tseslint.config(
  { ignores: ['dist', '.wosk'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{workflows,activities,workers,sandbox}/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      curly: ['error', 'multi-line'],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
    },
  },
  forbid(['workers/**/*.ts'], [sandbox], ['workers/cli/demo.ts', 'workers/cli/sandbox.ts']),
  forbid(
    ['activities/**/*.ts'],
    [
      sandbox,
      workers,
      { regex: '\\.\\./workflows/(?!contract$)', allowTypeImports: true, message: 'Use the contract.' },
    ],
  ),
  forbid(
    ['workflows/**/*.ts'],
    [
      sandbox,
      workers,
      { regex: '\\.\\./activities', allowTypeImports: true, message: 'Workflows import activity types only.' },
      { regex: '^node:', message: 'Workflows are deterministic.' },
    ],
  ),
);
