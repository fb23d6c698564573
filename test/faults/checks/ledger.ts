import type { Sale } from '../shop';
import { lacksCliente, missingOrigins, wasNotKept, wasRejected } from './destinations';
import type { Evidence, Item } from './evidence';
import { explainUnknown } from './unknown-outcomes';

const FINAL = ['rejected', 'invalid', 'cycle', 'duplicate'];

/** The origin names the cycle. Or a restore has left its outcome unknown, and if Protheus has it there is no cycle. */
function accountsForCycle({ itemsOf, world }: Evidence, { doc }: Pick<Sale, 'doc'>): boolean {
  const cause = itemsOf.get(doc)?.[0].cause;
  return cause === 'cycle' || (cause === 'outcome unknown' && world.shop.sales.get(doc).forgotten);
}

/** Why a cupom may not rest in its situação, if it may not. */
function objection(evidence: Evidence, item: Item, sale: Sale): string | undefined {
  const unless = (truth: unknown, why: string) => (truth ? undefined : why);
  const cliente = JSON.parse(item.partes)[3];
  if (cliente !== sale.cliente)
    return unless(cliente === sale.correctedTo && item.cause === 'duplicate', "its cliente is not the sale's");

  switch (item.cause ?? item.situacao) {
    case 2:
      return unless(evidence.kept.has(sale.doc) || wasNotKept(evidence, sale), 'Protheus does not have it');
    case 3: {
      if (item.blocker_type === 'cliente') return unless(lacksCliente(evidence, sale), 'Protheus has its cliente');
      const origin = missingOrigins(evidence, sale).find(({ doc }) => item.blocker_key.includes(doc));
      if (!origin) return 'that origin is there';
      return unless(!sale.inCycle || accountsForCycle(evidence, origin), 'nothing names its cycle');
    }
    case 'outcome unknown':
      return explainUnknown(evidence, item).objection;
    case 'rejected':
      return unless(wasRejected(evidence, sale), 'Protheus did not reject it');
    case 'incomplete':
      return unless(sale.linesMissing, 'LINX has its lines');
    case 'cycle':
      return unless(sale.inCycle, 'it is in no cycle');
    default:
      return 'nothing should keep it there';
  }
}

function disagreement({ runs, world }: Evidence, { token, situacao, cause }: Item): string | undefined {
  const run = runs.get(token);
  const expected = situacao === 2 ? 'COMPLETED' : FINAL.includes(cause) ? 'FAILED' : 'RUNNING';
  if (!run) return expected !== 'RUNNING' && world.temporal.lostData ? undefined : 'it has no workflow';
  if (run.status !== expected) return `its workflow is ${run.status}`;
  return run.situacao === situacao ? undefined : `its workflow shows situação ${run.situacao}`;
}

export function* nothingStuck(evidence: Evidence) {
  const { world, cupons, illiItems, itemsOf, runs, headers } = evidence;
  const { sales, invalidClientes } = world.shop;
  const state = ({ situacao, cause }: Item) => `situação ${situacao}${cause ? ` (${cause})` : ''}`;

  for (const item of cupons) {
    const sale = sales.get(item.document);
    const why = sale ? (objection(evidence, item, sale) ?? disagreement(evidence, item)) : 'no shop sold it';
    if (why) yield `cupom ${item.document} is in ${state(item)}, but ${why}`;
  }
  for (const { doc, correctedTo, stranger, forgotten } of sales.values()) {
    const rows = itemsOf.get(doc)?.length ?? 0;
    if (rows !== (stranger ? 0 : correctedTo ? 2 : 1) && !(forgotten && rows === 0))
      yield `cupom ${doc} has ${rows} rows in the ledger`;
  }
  for (const { LQ_DOC, CAPTURADO_ISNAPP } of headers)
    if (CAPTURADO_ISNAPP !== '1') yield `cupom ${LQ_DOC} is not flagged in LINX`;
  const tokens = new Set(cupons.map(({ token }) => token));
  for (const [token, { status, doc }] of runs) {
    const ended = sales.get(doc)?.forgotten && status !== 'RUNNING';
    if (!tokens.has(token) && !ended) yield `the workflow of cupom ${doc} is ${status}, and has no row in the ledger`;
  }

  for (const item of illiItems) {
    const settled = invalidClientes.has(item.chave) ? item.cause === 'invalid' : item.situacao === 2;
    if (!settled) yield `${item.acao} ${item.chave} is in ${state(item)}`;
  }
  yield* world.fleet.crashes;
}

export function* changesAreListed({ world, cupons, changed }: Evidence) {
  for (const { token, document } of cupons) {
    const { changedAfterDelivery, correctedTo } = world.shop.sales.get(document) ?? {};
    if (changedAfterDelivery && !changed.has(token))
      yield `cupom ${document} changed after delivery, and is no discrepancy`;
    if (changed.has(token) && !changedAfterDelivery && !correctedTo)
      yield `cupom ${document} is a discrepancy, and never changed`;
  }
}
