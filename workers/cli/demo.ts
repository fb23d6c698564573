import type { Command } from 'commander';
import { loadSettings } from '../setup/configuration';
import { stopSignal } from './session';

export function demoCommand(program: Command): void {
  program
    .command('demo')
    .description('run everything on loopback, with sample data and simulators; it ignores your settings')
    .option('--exit', 'stop once the samples settle, with status 0 only if each ended as it should')
    .action(async ({ exit = false }: { exit?: boolean }) => {
      const stopping = stopSignal();
      const { HTTP_PORT } = loadSettings({ HTTP_PORT: process.env.HTTP_PORT }, []);
      const { runDemo } = await import('../../sandbox/demo/index.js');
      await runDemo({ main: require.resolve('./main'), httpPort: HTTP_PORT, stopping, exit });
    });
}
