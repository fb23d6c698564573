import type { Context } from '../setup/context';
import { dryRun, type DryRunOptions, type Preview } from '../operations/cut-over/dry-run';
import { WoskError } from '../../activities/platform/errors';
import { parseTypedDate } from '../../activities/platform/typed-date';
import type { Service } from '../../activities/capture/service';
import { grouped, print, printable, warn } from './output';
import { stopSignal } from './session';

type Options = Pick<DryRunOptions, 'keys' | 'force'> & { since?: string; json?: boolean };

/** Prints each record as it is read, as a first capture can be the whole table. */
export async function printDryRun(context: Context, service: Service, options: Options): Promise<void> {
  const position = options.since === undefined ? undefined : service.positionAt?.(parseTypedDate(options.since));
  if (options.since !== undefined && !position) {
    throw new WoskError(`${service.name} is captured by its flag, not by time. See "wosk takeover".`);
  }
  const counts: Record<Preview['outcome'], number> = { send: 0, held: 0, error: 0, skip: 0, 'not found': 0 };
  let opening = '[';
  for await (const preview of dryRun(context, service, { ...options, position, signal: stopSignal() })) {
    const { outcome, key, reason, body } = preview;
    counts[outcome]++;
    if (options.json) print(opening + JSON.stringify(preview));
    else {
      print(
        printable(`${outcome} ${key}${reason ? `: ${reason}` : ''}`),
        ...(body ? [`  ${JSON.stringify(body)}`] : []),
      );
    }
    opening = ',';
  }
  if (options.json) print(opening === '[' ? '[]' : ']');
  const summary = Object.entries(counts).map(([outcome, count]) => `${grouped(count)} ${outcome}`);
  warn(`Dry run: ${summary.join(', ')}. Nothing was sent or marked.`);
  if (counts['not found']) process.exitCode = 1;
}
