import { InvalidArgumentError, type Command } from 'commander';
import { counted, output } from './output';

function parseLimit(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number above zero.');
  return Number(text);
}

export function replayCommand(program: Command): void {
  program
    .command('replay')
    .description("before a deploy, check this build against the namespace's open runs and its latest closed ones")
    .option('--query <filter>', 'replay the runs that match this Temporal list filter instead', (text) => text.trim())
    .option('--limit <count>', 'stop after this many runs', parseLimit)
    .option('--json', 'print JSON')
    .action(async (options: { query?: string; limit?: number; json?: boolean }) => {
      const [{ withTemporal }, { replayRuns }] = await Promise.all([
        import('../setup/temporal.js'),
        import('../runtime/replay.js'),
      ]);
      const result = await withTemporal((client) => replayRuns(client, options));
      output(result, options, ({ replayed, failed, failures, restarted, limited }) => [
        ...failures.flatMap(({ workflowId, runId, error }) => [`FAILED ${workflowId} (run ${runId})`, `  ${error}`]),
        ...(failed > failures.length ? [`… and ${counted(failed - failures.length, 'more', 'more')}.`] : []),
        `Replayed ${counted(replayed, 'run')}: ${failed ? `${failed} failed. Do not deploy this build` : 'none failed'}.`,
        ...(restarted
          ? [`${counted(restarted, 'open run')} of an earlier release will be restarted from the ledger.`]
          : []),
        ...(limited ? ['Stopped at --limit: other runs were not checked.'] : []),
      ]);
      if (result.failed) process.exitCode = 1;
    });
}
