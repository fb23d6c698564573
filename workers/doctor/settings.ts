import { messageOf } from '../../activities/platform/errors';
import type { Service } from '../../activities/capture/service';
import { settingsSchema, type Settings } from '../../activities/platform/settings';
import { loadSettings, suffixOf, type Environment } from '../setup/configuration';
import { requiredSettings, ROLES } from '../setup/roles';
import { unknownNames } from '../setup/unknown-names';
import { error, ok, warning, type Examination } from './examination';

export interface Reading {
  settings: Settings;
  /** The names of the settings that were refused, and so left out of `settings`. */
  wrong: ReadonlySet<string>;
}

/** Reports every wrong setting, and gives the rest so that the other checks can go on. */
export function examineSettings(exam: Examination, env: Environment, services: readonly Service[]): Reading {
  const unknown = unknownNames(env, services);
  for (const { name, message, meantForWosk } of unknown) {
    const note = meantForWosk
      ? error(`${name}: ${message}`, 'Correct the name or remove it. A worker does not start with it.')
      : warning(`${name}: ${message}`, 'wosk ignores it. Correct it, unless another program reads it.');
    exam.note('settings', note);
  }
  try {
    const settings = loadSettings(env, services, requiredSettings(ROLES, services));
    if (!unknown.length) exam.note('settings', ok('Every setting is valid.'));
    const unread = services.filter(({ name }) => settings.SMTP_URL && !settings.of(name).MAIL_TO.length);
    for (const { name } of unread) {
      exam.note('mail', warning(`The report of ${name} goes to nobody.`, `Set MAIL_TO or MAIL_TO_${suffixOf(name)}.`));
    }
    return { settings, wrong: new Set() };
  } catch (thrown) {
    const problems = messageOf(thrown).split(/\n\s*/).slice(1);
    const nameIn = (problem: string) => problem.split(':')[0] ?? '';
    for (const problem of problems) {
      exam.note('settings', error(problem, `Set ${nameIn(problem)} in the environment or in .env.`));
    }
    const wrong = new Set(problems.map(nameIn));
    const usable = Object.entries(env).filter(([name, value]) => value?.trim() && !wrong.has(name));
    const general = settingsSchema.parse(Object.fromEntries(usable));
    return { settings: { ...general, of: () => general }, wrong };
  }
}
