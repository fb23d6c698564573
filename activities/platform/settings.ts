import iconv from 'iconv-lite';
import ms from 'ms';
import { z } from 'zod';
import { isSource } from './row-source';
import { siteContractSetting } from './site-contract';

/** What a setting holds where the site has no such view or statement. */
export const NONE = 'none';

export const duration = z
  .string()
  .regex(/^\d+(\.\d+)?\s*(ms|s|m|h|d)$/, 'expected a duration such as 500ms, 10s or 24h')
  .transform((text) => Math.round(ms(text as ms.StringValue)));
const period = duration.refine((value) => value > 0, 'must be longer than zero');
/** Node's timers overflow at 25 days, and no request needs an hour. */
const deadline = period.refine((value) => value <= 3_600_000, 'must be an hour at most');
const count = (most: number) => z.coerce.number('expected a number').int('expected a whole number').min(1).max(most);
const port = z.coerce.number('expected a number').int().min(0).max(65_535);
const list = z.string().transform((text) => text.split(/[,;]/).flatMap((entry) => entry.trim() || []));
const matching = (pattern: RegExp, expected: string) => z.string().regex(pattern, `expected ${expected}`);
const url = (protocol: RegExp, example: string) => z.url({ protocol, error: `expected a URL such as ${example}` });
const view = (name: string) => matching(/^\w+(\.\w+)?$/, 'a name such as dbo.MY_VIEW').default(name);
/** A view that the specification does not have. */
const extraView = (name: string) =>
  z
    .string()
    .trim()
    .refine(isSource, 'expected a name such as dbo.MY_VIEW or SERVER.PROTHEUS.dbo.MY_VIEW, a SELECT, or none')
    .transform((source) => (source.toLowerCase() === NONE ? NONE : source))
    .default(name);
const charset = z.string().refine((name): boolean => iconv.encodingExists(name), 'unknown charset');
const text = z.string();

/** Settings that a service can have of its own, as in `CAPTURE_LIMIT_LOJA_CLIENTE`. */
export const perServiceSchema = z.object({
  CAPTURE_INTERVAL: period.prefault('10s'),
  CAPTURE_LIMIT: count(10_000).default(500),
  CAPTURE_PAGES: count(100_000).default(200),
  CAPTURE_OVERLAP: duration.prefault('10m'),
  ILLI_RESOURCE: text.optional(),
  MAIL_TO: list.prefault(''),
  RETENTION: period.prefault('90d'),
});

/** Every setting. Which of the optional ones must be present depends on the command, its roles and its services. */
export const settingsSchema = perServiceSchema.extend({
  LINX_URL: matching(/^(mssql:\/\/.+\/.|sqlite:.)/, 'mssql://user:password@host:1433/db or sqlite:FILE').optional(),
  LEDGER_URL: matching(/^(mysql:\/\/.+\/.|sqlite:.)/, 'mysql://user:password@host:3306/db or sqlite:FILE').optional(),

  ILLI_URL: url(/^https?$/, 'https://host').optional(),
  ILLI_KEY: text.optional(),
  ILLI_CONCURRENCY: count(256).default(16),
  ILLI_TIMEOUT: deadline.prefault('30s'),
  ILLI_CHARSET: charset.optional(),

  PROTHEUS_URL: url(/^https?$/, 'https://host/rest').optional(),
  PROTHEUS_USER: text.optional(),
  PROTHEUS_PASSWORD: text.optional(),
  PROTHEUS_AUTH: z.enum(['basic', 'oauth2']).default('basic'),
  PROTHEUS_CONCURRENCY: count(256).default(4),
  PROTHEUS_TIMEOUT: deadline.prefault('2m'),
  PROTHEUS_CHARSET: charset.optional(),
  PROTHEUS_CONTRACT: siteContractSetting,
  PROTHEUS_PROBE: text.default('cupom'),
  PROTHEUS_DUPLICATE_SUBJECTS: list.prefault('cupom,venda,documento,registro'),
  PROTHEUS_MISSING_CLIENTE: list.prefault(''),

  VIEW_CUPOM: view('WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM'),
  VIEW_CUPOM_ITEM: view('WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_ITEM'),
  VIEW_CUPOM_PGTO: view('WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_PGTO'),
  VIEW_CUPOM_TROCA: extraView('WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_TROCA'),
  VIEW_CUPOM_TROCA_ITEM: extraView('WOSK_SERVICO_ENVIA_PROTHEUS_CUPOM_TROCA_ITEM'),
  VIEW_CLIENTE_INTEGRADO: extraView('WOSK_PROTHEUS_CLIENTE_INTEGRADO'),
  VIEW_CUPOM_INTEGRADO: extraView('WOSK_PROTHEUS_CUPOM_INTEGRADO'),
  SQL_CUPOM_CAPTURADO: text.optional(),
  SQL_CUPOM_INTEGRADO: text.optional(),
  SQL_CUPOM_ECOMMERCE: text.optional(),
  SQL_CUPOM_CANCELAMENTO: text.optional(),
  WALK_IN_CLIENTES: list.prefault(''),
  PDV_OBS_PREFIX: text.default('CADASTRO PDV - '),

  RECHECK_INTERVAL: period.prefault('1m'),
  CALLBACK_TIMEOUT: period.prefault('24h'),
  CUPOM_SETTLE: duration.prefault('5m'),
  LONGEST_WAIT: period.prefault('6h'),
  CLAIM_MARGIN: deadline.prefault('15s'),
  RETRY_FIRST: deadline.prefault('1s'),
  RETRY_MOST: deadline.prefault('30s'),
  REPORT_INTERVAL: period.prefault('1h'),
  STUCK_AFTER: period.prefault('1h'),
  RECONCILE_WINDOW: period.prefault('35d'),

  SMTP_URL: url(/^smtps?$/, 'smtp://user:password@host:587').optional(),
  SMTP_TIMEOUT: deadline.prefault('30s'),
  MAIL_FROM: text.optional(),
  PANEL_URL: url(/^https?$/, 'https://host/painel').optional(),
  ALERT_WEBHOOK_URL: url(/^https?$/, 'https://host/hook').optional(),
  HEARTBEAT_URL: url(/^https?$/, 'https://host/ping').optional(),

  HTTP_HOST: text.default('127.0.0.1'),
  HTTP_PORT: port.default(3000),
  METRICS_PORT: port.optional(),
  PDV_TOKEN: text.optional(),
  PDV_TOKEN_OLD: text.optional(),
  CALLBACK_TOKEN: text.optional(),
  CALLBACK_TOKEN_OLD: text.optional(),
  OPERATOR_TOKEN: text.optional(),
  OPERATOR_TOKEN_OLD: text.optional(),
  TEMPORAL_UI_URL: url(/^https?$/, 'http://localhost:8233').default('http://localhost:8233'),
  LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
});

export type ServiceSettings = z.infer<typeof perServiceSchema>;

export type Settings = z.infer<typeof settingsSchema> & {
  /** The settings of one service: its own where it has them, else the general ones. */
  of(service: string): ServiceSettings;
};

export const ROUTE_TOKENS = ['PDV_TOKEN', 'CALLBACK_TOKEN', 'OPERATOR_TOKEN'] as const;
export type RouteToken = (typeof ROUTE_TOKENS)[number];

/** Every setting that holds a route's token. */
export const TOKEN_SETTINGS = ROUTE_TOKENS.flatMap((name) => [name, `${name}_OLD`] as const);

/** The tokens that open a route: its own, and the one before it while the callers change over. */
export function tokensOf(
  settings: Partial<Record<(typeof TOKEN_SETTINGS)[number], string>>,
  name: RouteToken,
): string[] {
  return [settings[name], settings[`${name}_OLD`]].flatMap((token) => token || []);
}
