import type { Command } from 'commander';
import { captureByKey } from '../../activities/capture/by-key';
import { serviceNamed } from '../../activities/services';
import { actor, promptWorkers, withContext } from './session';

export function captureCommand(program: Command): void {
  program
    .command('capture')
    .description('read some keys from LINX again and send them')
    .argument('<service>')
    .argument('<keys...>')
    .option('--force', 'also resend a cupom that Protheus has or may have')
    .action((name: string, keys: string[], { force }: { force?: boolean }) =>
      withContext(async (context) => {
        const service = serviceNamed(context.services, name);
        const result = await captureByKey(context, service, keys, { actor: actor(), force });
        await promptWorkers([service.name]);
        console.log(JSON.stringify(result));
      }),
    );
}
