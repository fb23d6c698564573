import { NONE, type Settings } from '../../activities/platform/settings';
import { warning, type Note } from './examination';

const NO_TROCAS = 'a sale with a troca is suspended, and goes by itself once both troca views are set. Other sales go';

/** What a site gives up with each view that it may do without. */
const COSTS = {
  VIEW_CUPOM_TROCA: NO_TROCAS,
  VIEW_CUPOM_TROCA_ITEM: NO_TROCAS,
  VIEW_CLIENTE_INTEGRADO:
    'a cupom is posted without knowing whether Protheus has its cliente. One that is refused for lack of it is ' +
    'suspended and posted again, ever more rarely, up to six hours apart',
  VIEW_CUPOM_INTEGRADO:
    'nothing is checked in Protheus. A delivered cupom that Protheus lacks goes unnoticed, an unknown outcome needs ' +
    "a callback or a person, and a troca's origin counts only if this ledger has it as delivered",
};

export function absentViewNotes(settings: Settings): Note[] {
  return Object.entries(COSTS)
    .filter(([name]) => settings[name as keyof typeof COSTS] === NONE)
    .map(([name, cost]) =>
      warning(`${name} is "none", so ${cost}.`, `Set ${name} to a view's name or to a SELECT: see docs/sql-server.md.`),
    );
}
