/** `--since`, `--until` and `--branch`, for the commands that take whole days. */
import { InvalidArgumentError, type Command } from 'commander';
import { WoskError } from '../../activities/platform/errors';
import { parseTypedDate } from '../../activities/platform/typed-date';
import { LONGEST_PERIOD, problemOf, upToToday, type Period, type PeriodProblem } from '../operations/closing/period';

const PROBLEMS: Record<PeriodProblem, string> = {
  backwards: 'The period ends before it begins.',
  future: 'The period has yet to begin.',
  'too long': `A period has ${LONGEST_PERIOD} days at most.`,
};

export const parseDay = (typed: string): string => parseTypedDate(typed).slice(0, 10);

/** An unset shell variable gives an empty value, which must not stand for every branch. */
export function parseBranch(typed: string): string {
  if (!typed.trim()) throw new InvalidArgumentError('It is empty.');
  return typed.trim();
}

export const withPeriodOptions = (command: Command): Command =>
  command
    .requiredOption('--since <date>', 'the first day, such as 2026-03-01 or 01/03/2026', parseDay)
    .requiredOption('--until <date>', 'the last day', parseDay)
    .option('--branch <filial>', 'only this branch', parseBranch);

export function periodOf({ since, until, branch }: Period): Period {
  const problem = problemOf({ since, until });
  if (problem) throw new WoskError(PROBLEMS[problem]);
  return upToToday({ since, until, branch });
}
