import { mapValues } from 'es-toolkit';
import { CUPOM_SERVICE } from '../../../workflows/contract';
import { NONE, type Settings } from '../../platform/settings';
import { defineProtheusService } from '../../protheus/define-service';
import { cliente, origins, trocaViews } from './dependencies';
import { codesOf } from './rules/codes';
import { shortfalls } from './rules/completeness';
import { toPayload } from './rules/payload';
import { saleOf } from './rules/sale';
import { cupons, CUPONS_IN_PROTHEUS, hasUnreadTroca } from './source';

// For those that describe the cupom's views and statements: the doctor, the settings and the sandbox.
export { KEY_NAMES } from './cupom';
export * from './fields';
export { cupomRecord, readPhpCupom } from './php-history';

export * from './closing';

/** What follows each success, and the setting that holds the site's statement for it. */
const FOLLOW_UPS = {
  setProtheusCupomIntegrado: 'SQL_CUPOM_INTEGRADO',
  setProtheusCupomEcommerceIntegrado: 'SQL_CUPOM_ECOMMERCE',
  setProtheusDocumentoCancelamentoCupomFiscal: 'SQL_CUPOM_CANCELAMENTO',
} as const;

export const STATEMENT_SETTINGS = ['SQL_CUPOM_CAPTURADO', ...Object.values(FOLLOW_UPS)] as const;

export const protheusCupomFiscal = defineProtheusService({
  name: CUPOM_SERVICE,
  resource: 'cupom',
  workflowType: 'cupomDelivery',
  noun: { one: 'cupom', many: 'cupons' },
  source: cupons,
  tenant: ({ header }) => header.LQ_FILIAL,
  map: toPayload,
  // Nothing is short in LINX when it is we who cannot read the troca. Such a sale waits for `trocaViews`.
  complete: (cupom, settings) => (hasUnreadTroca(cupom, settings) ? [] : shortfalls(cupom, settings.PROTHEUS_CONTRACT)),
  unreadFields: (cupom, settings) => (hasUnreadTroca(cupom, settings) ? ['CAB_DEV'] : []),
  isEmpty: ({ itens }) => !itens.length,
  waitsFor: [trocaViews, cliente, origins],
  alreadyThere: CUPONS_IN_PROTHEUS,
  followUps: mapValues(
    FOLLOW_UPS,
    (setting) => (settings: Settings) => (settings[setting] === NONE ? undefined : settings[setting]),
  ),
  subjects: (settings) => settings.PROTHEUS_DUPLICATE_SUBJECTS,
  sale: saleOf,
  // It asks Protheus to process the cupom again, and says nothing of the sale.
  notCompared: ['CREPROCESSA'],
  codes: codesOf,
});
