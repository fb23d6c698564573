/** Where cupons are in LINX, and where LINX shows what Protheus has. */
import { flaggedView } from '../../capture/flagged-view';
import type { Attachment } from '../../capture/flagged-view/options';
import { keyPart } from '../../capture/flagged-view/records';
import { isAbsent, needsOf, rowsByKey, type View } from '../../capture/views';
import { partsOf } from '../../linx/by-keys';
import type { Row } from '../../linx/linx';
import type { Settings } from '../../platform/settings';
import { isNumbered, KEY_NAMES, type Cupom, type Troca } from './cupom';
import { FLAG, HEADER_KEY, ITEM_KEY, PARCELA_KEY, TROCA_ITEM_KEY, TROCA_KEY, VIEW_COLUMNS } from './fields';

function viewOf(setting: keyof typeof VIEW_COLUMNS, key: readonly string[] = VIEW_COLUMNS[setting]): View {
  return { view: (settings) => settings[setting], setting, key, columns: VIEW_COLUMNS[setting] };
}

export const CLIENTES_IN_PROTHEUS = viewOf('VIEW_CLIENTE_INTEGRADO');
export const CUPONS_IN_PROTHEUS = viewOf('VIEW_CUPOM_INTEGRADO');
const TROCAS = viewOf('VIEW_CUPOM_TROCA', TROCA_KEY);
const TROCA_ITEMS = viewOf('VIEW_CUPOM_TROCA_ITEM', TROCA_ITEM_KEY);

/** A note is of no use without its items, so one absent view is as both. */
const lacksTrocaViews = (settings: Settings): boolean => isAbsent(TROCAS, settings) || isAbsent(TROCA_ITEMS, settings);

/** The sale has a troca, and this site has no views to read it from. */
export const hasUnreadTroca = ({ header }: Cupom, settings: Settings): boolean =>
  isNumbered(header.NUMERO_FISCAL_TROCA) && lacksTrocaViews(settings);

/** The note of a troca is named by its filial, number and série, and its items by the note's whole key. */
const trocas: Attachment<Troca[]> = {
  needs: (settings) =>
    lacksTrocaViews(settings) ? {} : { ...needsOf(TROCAS, settings), ...needsOf(TROCA_ITEMS, settings) },
  async lookUp(reader, headers) {
    if (lacksTrocaViews(reader.settings)) return () => [];
    const noteOf = (header: Row) => partsOf(header, ['LQ_FILIAL', 'NUMERO_FISCAL_TROCA', 'SERIE_NF_ENTRADA']);
    const keys = headers.filter((header) => isNumbered(header.NUMERO_FISCAL_TROCA)).map(noteOf);
    const [notesOf, itensOf] = await Promise.all([
      rowsByKey(reader, TROCAS, keys, 3),
      rowsByKey(reader, TROCA_ITEMS, keys),
    ]);
    return (header) =>
      notesOf(noteOf(header)).map((note) => ({ header: note, itens: itensOf(partsOf(note, TROCA_KEY)) }));
  },
};

/** What the ledger tells a cupom by, and finds it by. */
export const IDENTITY = {
  key: HEADER_KEY,
  // Zeros are a placeholder that many sales may share.
  fiscalKey: ({ LQ_KEYNFCE }: Row) => (isNumbered(LQ_KEYNFCE) ? keyPart(LQ_KEYNFCE.trim()) : null),
  searched: ['LQ_NOMCLI', 'LQ_KEYNFCE'],
};

export const cupons = flaggedView({
  ...viewOf('VIEW_CUPOM', HEADER_KEY),
  flag: FLAG,
  flagStatement: (settings) => settings.SQL_CUPOM_CAPTURADO,
  parameters: KEY_NAMES,
  issued: 'LQ_EMISSAO',
  numberParts: 3,
  ...IDENTITY,
  lines: { itens: viewOf('VIEW_CUPOM_ITEM', ITEM_KEY), parcelas: viewOf('VIEW_CUPOM_PGTO', PARCELA_KEY), trocas },
});
