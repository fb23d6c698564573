import { CUPOM_SERVICE } from '../../../workflows/contract';
import { partsOfItem } from '../../ledger/items';
import { CUPOM_RESOURCE } from '../../protheus/client';
import type { Service } from '../../capture/service';
import { enqueueCupons } from './capture/enqueue';
import { cupomKeyProblem, findCupons, rereadCupons } from './capture/find';
import { missedCupons, unflaggedPages } from './capture/pages';
import type { Cupom } from './cupom';
import { FLAG, HEADER_KEY, VIEW_COLUMNS, type View } from './fields';
import { toPayload } from './rules/payload';

export const protheusCupomFiscal: Service = {
  name: CUPOM_SERVICE,
  destination: 'protheus',
  resource: CUPOM_RESOURCE,
  keyColumns: HEADER_KEY,
  needs: (settings) => ({
    ...Object.fromEntries(Object.entries(VIEW_COLUMNS).map(([view, columns]) => [settings[view as View], columns])),
    [settings.VIEW_CUPOM]: [...VIEW_COLUMNS.VIEW_CUPOM, FLAG],
  }),
  pages: unflaggedPages,
  missed: missedCupons,
  keyProblem: cupomKeyProblem,
  find: findCupons,
  reread: rereadCupons,
  enqueue: enqueueCupons,
  map: (content) => toPayload(JSON.parse(content) as Cupom),
  reportColumns: (item) => Object.fromEntries(partsOfItem(item).map((part, i) => [HEADER_KEY[i] ?? '', part])),
};
