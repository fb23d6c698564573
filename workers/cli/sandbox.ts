import type { Command } from 'commander';
import { openLinx } from '../../activities/linx/linx';
import { loadSettings } from '../configuration';

export function sandboxCommand(program: Command): void {
  const sandbox = program.command('sandbox').description('a stand-in for LINX, for trials and tests');
  sandbox
    .command('init')
    .description('create the empty sandbox schema at LINX_URL')
    .action(async () => {
      const { LINX_URL = '' } = loadSettings(process.env, [], ['LINX_URL']);
      const { createSchema } = await import('../../sandbox/linx/schema.js');
      const linx = await openLinx(LINX_URL, { create: true });
      await createSchema(linx).finally(() => linx.close());
      console.log('Created the sandbox schema.');
    });
}
