/** Finds the names in the environment that look like settings of wosk and are not. */
import { closest, distance } from 'fastest-levenshtein';
import type { Service } from '../../activities/capture/service';
import { perServiceSchema, settingsSchema } from '../../activities/platform/settings';
import { suffixOf, withoutBlanks, type Environment } from './configuration';

export interface UnknownName {
  name: string;
  message: string;
  /** It can only have been meant for wosk. Otherwise it may be another program's, and must not stop a start. */
  meantForWosk: boolean;
}

/** Read by Temporal's SDK, by the sandbox, or before the settings. */
const READ_ELSEWHERE = [
  'WOSK_ENV_FILE',
  ...['ADDRESS', 'NAMESPACE', 'API_KEY', 'PROFILE', 'CONFIG_FILE', 'CLI', 'TLS', 'TLS_SERVER_NAME'].map(
    (name) => `TEMPORAL_${name}`,
  ),
  ...['SERVER_CA_CERT', 'CLIENT_CERT', 'CLIENT_KEY'].flatMap((file) =>
    ['PATH', 'DATA'].map((form) => `TEMPORAL_TLS_${file}_${form}`),
  ),
];
const WELL_KNOWN = /^(HTTPS?_PROXY$|MAIL$|TEMPORAL_(GRPC_META_|CODEC_|TLS_DISABLE_HOST_VERIFICATION$))/;
/** Many programs have names like these, so `HTTPS_PORT` or `SMTP_URI` need not be a slip. */
const COMMON_PREFIX = /^(HTTP|SMTP|MAIL|LOG|METRICS)_/;
/** No other program has names like these. */
const OWN_PREFIX = /^(SQL_CUPOM|VIEW_CUPOM|VIEW_CLIENTE|ILLI_RESOURCE|CAPTURE_(INTERVAL|LIMIT|PAGES|OVERLAP))/;
const LONG_NAME = 16;

const firstWord = (name: string): string => name.split('_')[0] ?? '';
const sortedLetters = (name: string): string => [...name].sort().join('');

/** One wrong letter, two that changed places, or two wrong ones in a long name. `PROTHEUS_PATH` is not `PROTHEUS_AUTH`. */
function isSlipFor(typed: string, setting: string): boolean {
  const twoAllowed = setting.length >= LONG_NAME || sortedLetters(typed) === sortedLetters(setting);
  return distance(typed, setting) <= (twoAllowed ? 2 : 1);
}

/** The settings that share the longest beginning with a name. */
function beginningAlike(typed: string, settings: readonly string[]): string[] {
  const alike = settings.filter((setting) => setting.startsWith(typed));
  return alike.length ? alike : beginningAlike(typed.slice(0, -1), settings);
}

export function unknownNames(environment: Environment, services: readonly Pick<Service, 'name'>[]): UnknownName[] {
  const env = withoutBlanks(environment);
  const suffixes = services.map(({ name }) => `_${suffixOf(name)}`);
  const general = [...Object.keys(settingsSchema.shape), ...READ_ELSEWHERE];
  const perService = Object.keys(perServiceSchema.shape).flatMap((name) => suffixes.map((suffix) => name + suffix));
  const known = [...general, ...perService];

  return Object.keys(env).flatMap((name): UnknownName[] => {
    const typed = name.toUpperCase();
    if (known.includes(name) || WELL_KNOWN.test(typed)) return [];

    const forAll = general.find((setting) => suffixes.some((suffix) => typed === setting + suffix));
    if (forAll && !perService.includes(typed)) {
      return [{ name, message: `cannot be set for one service; the nearest setting is ${forAll}`, meantForWosk: true }];
    }

    const slip = isSlipFor(typed, closest(typed, known));
    if (!slip && !known.some((setting) => firstWord(setting) === firstWord(typed))) return [];
    const nearest = closest(typed, slip ? known : beginningAlike(typed, known));
    const distinctive = perService.includes(nearest) || !COMMON_PREFIX.test(nearest);
    // Beside the real setting, a name such as PROTHEUS_USER2 is a spare or another program's.
    const meantForWosk = OWN_PREFIX.test(typed) || (slip && distinctive && !env[nearest]);
    return [{ name, message: `is not a setting of wosk; the nearest is ${nearest}`, meantForWosk }];
  });
}
