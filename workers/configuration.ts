import { existsSync, readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import type { z } from 'zod';
import { messageOf, WoskError } from '../activities/errors';
import { bindStatement, STATEMENT_SETTINGS } from '../activities/services/protheus-cupom-fiscal/site-statements';
import { keyOf } from '../activities/services/protheus-cupom-fiscal/cupom';
import type { Service } from '../activities/services/service';
import { perServiceSchema, settingsSchema, type ServiceSettings, type Settings } from '../activities/settings';

export type Environment = Record<string, string | undefined>;
export type SettingName = keyof z.infer<typeof settingsSchema>;

const TOKENS = ['PDV_TOKEN', 'CALLBACK_TOKEN', 'OPERATOR_TOKEN'] as const;

/** Adds `.env` to the environment, which wins. Temporal's own settings are read from there too. */
export function loadEnvFile(file = process.env.WOSK_ENV_FILE || '.env'): void {
  if (!existsSync(file)) return;
  const values = parseEnv(new TextDecoder().decode(readFileSync(file))) as Environment;
  for (const [name, value] of Object.entries(values)) if (value) process.env[name] ??= value;
}

/** `LojaCliente` gives `LOJA_CLIENTE`. */
export const suffixOf = (service: string): string => service.replace(/(?<=.)(?=[A-Z])/g, '_').toUpperCase();

/** Reads every setting, and throws one error that lists all that is wrong. It never quotes a value. */
export function loadSettings(
  environment: Environment,
  services: readonly Service[],
  required: readonly SettingName[] = [],
): Settings {
  const env = Object.fromEntries(Object.entries(environment).filter(([, value]) => value?.trim()));
  const problems = new Set(required.filter((name) => !env[name]).map((name) => `${name}: is required`));
  const general = settingsSchema.safeParse(env);
  for (const { path, message } of general.error?.issues ?? []) problems.add(`${String(path[0])}: ${message}`);

  const own = new Map<string, ServiceSettings | undefined>();
  for (const { name } of services) {
    const source = (setting: string) =>
      env[`${setting}_${suffixOf(name)}`] ? `${setting}_${suffixOf(name)}` : setting;
    const values = Object.keys(perServiceSchema.shape).map((setting) => [setting, env[source(setting)]]);
    const { data, error } = perServiceSchema.safeParse(Object.fromEntries(values));
    for (const { path, message } of error?.issues ?? []) problems.add(`${source(String(path[0]))}: ${message}`);
    own.set(name, data);
  }
  for (const problem of conflicts(env)) problems.add(problem);

  const { data } = general;
  if (!data || problems.size) throw new WoskError(['Wrong settings:', ...problems].join('\n  '));
  return { ...data, of: (service) => own.get(service) ?? data };
}

function* conflicts(env: Environment): Generator<string> {
  for (const name of ['LINX_URL', 'LEDGER_URL'] as const) {
    const url = env[name]?.replace(/(@[^@/\\]+)(\\|%5C)[\w$-]+/i, '$1');
    if (url?.includes('://') && !URL.canParse(url))
      yield `${name}: is not a URL; write / ? # in a password as %2F %3F %23`;
  }
  if (env.ILLI_RESOURCE) yield 'ILLI_RESOURCE: give it for one service, as in ILLI_RESOURCE_LOJA_CLIENTE';
  if (!env.PROTHEUS_USER && (env.PROTHEUS_PASSWORD || env.PROTHEUS_AUTH === 'oauth2'))
    yield 'PROTHEUS_USER: is required to authenticate';
  if (env.SMTP_URL && !env.MAIL_FROM) yield 'MAIL_FROM: is required with SMTP_URL';
  for (const [i, name] of TOKENS.entries()) {
    const twin = TOKENS.slice(0, i).find((other) => env[other] && env[other] === env[name]);
    if (twin) yield `${name}: must differ from ${twin}, or each caller could use the other's route`;
  }
  for (const name of STATEMENT_SETTINGS) {
    const statement = env[name];
    if (!statement || (name === 'SQL_CUPOM_CAPTURADO' && statement === 'none')) continue;
    try {
      bindStatement(statement, keyOf([]));
    } catch (error) {
      yield `${name}: ${messageOf(error)}`;
    }
  }
}
