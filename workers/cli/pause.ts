import { Argument, type Command } from 'commander';
import { WoskError } from '../../activities/platform/errors';
import { switchDestination } from '../operations/pause';
import { DESTINATIONS } from '../../workflows/contract';
import { output } from './output';
import { actor, withLedger } from './session';

export function pauseCommands(program: Command): void {
  for (const paused of [true, false]) {
    program
      .command(paused ? 'pause' : 'resume')
      .description(
        paused
          ? 'stop sending to a destination, while capture goes on'
          : 'send to a destination again, or try a held one now',
      )
      .addArgument(new Argument('<destination>', DESTINATIONS.join(' or ')))
      .option('--json', 'print JSON')
      .action((name: string, options: { json?: boolean }) =>
        withLedger(async ({ ledger }) => {
          const destination = DESTINATIONS.find((known) => known === name.toLowerCase());
          if (!destination) throw new WoskError(`Unknown destination "${name}". Give ${DESTINATIONS.join(' or ')}.`);
          const { changed, held } = await switchDestination(ledger, destination, paused, actor());
          const done = paused
            ? `Paused ${destination}. Requests in flight finish, and capture goes on. Undo with "wosk resume ${destination}".`
            : `Resumed ${destination}.`;
          output({ destination, paused, changed, held }, options, () => [
            ...(changed ? [done] : []),
            ...(held
              ? [`${destination} is held. One record goes now as a trial, and a verdict on it ends the hold.`]
              : []),
            ...(changed || held ? [] : [`${destination} was ${paused ? 'already' : 'not'} paused.`]),
          ]);
        }),
      );
  }
}
