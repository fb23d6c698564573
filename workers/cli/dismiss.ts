import type { Command } from 'commander';
import { dismiss } from '../operations/dismiss';
import { output } from './output';
import { oneItem, withServiceOption } from './queue-words';
import { actor, withLedger } from './session';

export function dismissCommand(program: Command): void {
  withServiceOption(program.command('dismiss'))
    .description("take an item's discrepancy off the list, with a reason that the audit keeps")
    .argument('<item...>', 'a token, a key, or a branch and a number (01SD0001 123)')
    .requiredOption('--reason <text>', 'why nothing more need be done')
    .action((words: string[], options: { reason: string; service?: string; json?: boolean }) =>
      withLedger(async (context) => {
        const { token, chave } = await oneItem(context, words, options, true);
        const dismissed = await dismiss(context.ledger, token, { actor: actor(), reason: options.reason });
        output({ token, chave, dismissed }, options, () => [`Dismissed the discrepancy of ${chave}.`]);
      }),
    );
}
