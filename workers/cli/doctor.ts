import { InvalidArgumentError, type Command } from 'commander';
import { SERVICES } from '../../activities/services';
import type { Finding } from '../doctor/examination';
import { counted, output, table } from './output';

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= 600) return seconds;
  throw new InvalidArgumentError('Give a number of seconds, up to 600.');
}

export function doctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check the settings, connections, views, clocks and secrets, and change nothing')
    .option('--timeout <seconds>', 'the deadline of each check', parseSeconds, 20)
    .option('--json', 'print JSON')
    .action(async (options: { timeout: number; json?: boolean }) => {
      const { diagnose } = await import('../doctor/doctor.js');
      const findings = await diagnose(process.env, SERVICES, Math.ceil(options.timeout * 1000));
      const count = (wanted: Finding['level']) => findings.filter(({ level }) => level === wanted).length;
      const [errors, warnings] = [count('error'), count('warning')];
      output({ ok: !errors, errors, warnings, findings }, options, () => [
        ...table(findings.flatMap(rowsOf)),
        '',
        `${counted(errors, 'error')}, ${counted(warnings, 'warning')}.`,
      ]);
      // A check that passed its deadline may still hold a socket. A moment is left for the others to close.
      process.exitCode = errors ? 1 : 0;
      process.stdout.write('', () => setTimeout(() => process.exit(), 500).unref());
    });
}

function rowsOf(finding: Finding): string[][] {
  const { level, check, message } = finding;
  const row = [level === 'error' ? 'ERROR' : level, check, message];
  return 'fix' in finding ? [row, ['', '', `→ ${finding.fix}`]] : [row];
}
