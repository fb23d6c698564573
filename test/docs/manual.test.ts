import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { memoize } from 'es-toolkit';
import { TROUBLE_KINDS } from '../../activities/health/trouble';
import { freshContext } from '../support/context';

const ROOT = join(__dirname, '../..');
const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const FENCED = /^ *```(\w*)\n(.*?)^ *```$/gms;

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const exists = (path) => existsSync(join(ROOT, path));
const found = (text, pattern): string[] => [...text.matchAll(pattern)].map(([, match]) => match);
const proseOf = (page) => read(page).replace(FENCED, '');
const codeSpansOf = (page) => found(proseOf(page), /`([^`]+)`/g);
const linksOf = (page) => found(proseOf(page), /\]\(([^)]+)\)/g).filter((link) => !/^https?:/.test(link));

/** As GitHub makes them of headings. */
const anchorsOf = (page) =>
  found(proseOf(page), /^#+ (.*)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

function targetOf(page, link) {
  const [path, anchor] = link.split('#');
  return { path: path ? join(dirname(page), path) : page, anchor };
}

/** The words after `wosk` in each code span and each line of a shell example. */
function commandsOf(page): string[][] {
  const scripts = [...read(page).matchAll(FENCED)].filter(([, language]) => language === 'sh');
  const lines = scripts.flatMap(([, , script]) => script.replaceAll('\\\n', ' ').split('\n'));
  return [...codeSpansOf(page), ...lines]
    .flatMap((line) => found(line.replace(/".*?"|'.*?'/g, 'TEXT'), /^\s*(?:\w+=\S+ )*(?:npx )?wosk ([^#|>]+)/g))
    .map((words) => words.trim().split(/\s+/));
}

const helpOf = memoize(async (command: string) => {
  const words = [join(ROOT, 'dist/workers/cli/main.js'), ...command.split(' ').filter(Boolean), '--help'];
  const { stdout } = await promisify(execFile)(process.execPath, words);
  const [, listed = ''] = stdout.split('\nCommands:');
  return {
    options: found(stdout, /^ {2}(?:-\w, )?(--[\w-]+)/gm),
    subcommands: found(listed, /^ {2}([\w-]+)/gm).filter((name) => name !== 'help'),
  };
});

async function allCommands(command = ''): Promise<string[]> {
  const { subcommands } = await helpOf(command);
  if (!subcommands.length) return [command];
  return (await Promise.all(subcommands.map((name) => allCommands(`${command} ${name}`.trim())))).flat();
}

async function unknownWords(words: string[], command = ''): Promise<string[]> {
  const { options, subcommands } = await helpOf(command);
  const [first = '', ...rest] = words;
  if (subcommands.includes(first)) return unknownWords(rest, `${command} ${first}`.trim());
  if (subcommands.length && /^[a-z]/.test(first)) return [first];
  return found(words.join(' '), /(?:^|[ [])(--[\w-]+)/g).filter((option) => !options.includes(option));
}

describe.each(PAGES)('%s', (page) => {
  test('links to files and headings that exist', () => {
    const broken = linksOf(page).filter((link) => {
      const { path, anchor } = targetOf(page, link);
      return !exists(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  test('names commands and options that exist', async () => {
    const wrong = [];
    for (const words of commandsOf(page)) {
      wrong.push(...(await unknownWords(words)).map((word) => `${word} in "wosk ${words.join(' ')}"`));
    }
    expect(wrong).toEqual([]);
  });
});

test('the README links to every page', () => {
  const linked = linksOf('README.md').map((link) => targetOf('README.md', link).path);
  expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
});

test('the reference names every command, and no option that none has', async () => {
  const commands = await allCommands();
  const named = commandsOf('docs/commands.md').map((words) => `${words.join(' ')} `);
  expect(commands.filter((command) => !named.some((line) => line.startsWith(`${command} `)))).toEqual([]);

  const options = (await Promise.all(commands.map((command) => helpOf(command)))).flatMap((help) => help.options);
  const alone = codeSpansOf('docs/commands.md').flatMap((span) => found(span, /^(--[\w-]+)/g));
  expect(alone.filter((option) => !options.includes(option))).toEqual([]);
});

test('the source files that the manual names exist', () => {
  // That guide names the files that its reader is about to write.
  const spans = PAGES.filter((page) => page !== 'docs/adding-a-service.md').flatMap(codeSpansOf);
  const paths = spans.filter((span) => /^(activities|workers|workflows|sandbox|test|docs)\/[\w./-]*$/.test(span));
  expect(paths.length).toBeGreaterThan(30);
  expect(paths.filter((path) => !exists(path))).toEqual([]);
});

test('the architecture page has every table and column of the ledger', async () => {
  const { ledger, drop } = await freshContext();
  const tables = await ledger.db.introspection.getTables().finally(drop);
  const names = tables.flatMap(({ name, columns }) => [name, ...columns.map((column) => column.name)]);
  expect(names).toContain('wosk_queue');
  expect(names.filter((name) => !codeSpansOf('docs/architecture.md').includes(name))).toEqual([]);
});

test('the runbook has every kind of trouble', () => {
  expect(TROUBLE_KINDS.filter((kind) => !codeSpansOf('docs/runbook.md').includes(kind))).toEqual([]);
});
