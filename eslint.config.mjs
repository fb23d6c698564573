// What may import what is in .dependency-cruiser.cjs.
import js from '@eslint/js';
import tseslint from 'typescript-eslint';

const LEDGER_TABLE = 'wosk_[a-z]';
const message = 'SQL on the ledger is written in activities/ledger/, as a named operation.';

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
  {
    files: ['{workflows,activities,workers}/**/*.ts'],
    ignores: ['activities/ledger/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: `CallExpression[callee.property.name=/(From|Into|Table|Join)$/] > Literal[value=/^${LEDGER_TABLE}/]`,
          message,
        },
        { selector: `TaggedTemplateExpression[tag.name='sql'] TemplateElement[value.raw=/${LEDGER_TABLE}/]`, message },
      ],
    },
  },
);
