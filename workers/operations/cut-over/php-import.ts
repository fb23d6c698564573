/** Imports the cupons of PHP's queue. Whatever Protheus may have is stored before anything that is to be posted. */
import Big from 'big.js';
import { chunk, uniqBy } from 'es-toolkit';
import type { Stores } from '../../../activities/capture/stores';
import { forgetFlagged, MOST_LISTED, type ListedSale, type Tally } from '../../../activities/jobs/reconcile/result';
import { listedSale } from '../../../activities/jobs/reconcile/strangers';
import { plus } from '../../../activities/jobs/reconcile/totals';
import { audit } from '../../../activities/ledger/history';
import { stateOf } from '../../../activities/ledger/item-state';
import { itemsWith } from '../../../activities/ledger/items';
import type { SourceRecord } from '../../../activities/ledger/records';
import type { Item } from '../../../activities/ledger/tables';
import { paced } from '../../../activities/platform/paced';
import type { Timestamp } from '../../../activities/platform/time';
import { matchCallbacks } from '../../../activities/protheus/callbacks';
import { importOutcome, importRecords, type EarlierPost } from '../../../activities/protheus/import';
import { saleColumns } from '../../../activities/protheus/receipts';
import { cupomRecord, protheusCupomFiscal as service } from '../../../activities/services/protheus-cupom-fiscal';
import { Situacao } from '../../../workflows/contract';
import { ID_NOT_FOUND, outcomeOf, PHP_STATES, type PhpOutcome, type PhpState } from './php-outcome';
import type { PhpQueue, PhpRow } from './php-queue';
import { hasChanged, keyOfRow, phpRecords, type PhpRecord } from './php-records';

export interface ImportOptions {
  /** The first day of issue. */
  since?: Timestamp;
  branch?: string;
  states?: readonly PhpState[];
  apply: boolean;
  actor: string;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** `count` and `total` are of the cupons that are imported, or would be. */
export interface StateTally extends Tally {
  /** The ledger knows as much or more, and keeps what it has. */
  inLedger: number;
  /** It was to be posted and LINX no longer has it, or its key cannot be read. */
  leftOut: number;
}

export interface PhpImport {
  applied: boolean;
  states: Record<PhpState, StateTally>;
  /** The first 10,000 that are imported or left out, other than the delivered ones. */
  cupons: (ListedSale & { state: PhpState; leftOut: boolean; message: string })[];
  /** Awaiting rows whose id the site's contract does not find. They count as unknown. */
  withoutId: number;
}

/** One cupom of PHP's queue. `record` is missing where it is left out. */
type Cupom = PhpOutcome & { key: string; row: PhpRow; record?: SourceRecord; sale: ListedSale };

const PAGE = 250;
const KNOWN = ['token', 'chave', 'acao', 'situacao', 'cause', 'mensagem', 'attempt', 'forced', 'data'] as const;

/** Filial, doc and série, roughly: a hyphen inside a part only makes more keys share it. */
const numberIn = (key: string): string => key.toUpperCase().split('-', 3).join('-');
const isDelivered = ({ situacao }: PhpRow): boolean => situacao === String(Situacao.success);

export async function importPhpQueue(stores: Stores, queue: PhpQueue, options: ImportOptions): Promise<PhpImport> {
  const { apply, actor, signal } = options;
  const filter = { acao: service.name };
  const total = await queue.count(filter);
  const run = new ImportRun(stores, options);
  const open = await openRows(stores, paced(queue.pages(filter), signal));
  await run.noteWhatIsToBePosted([...open.values()]);

  const isFirstOfKey = onceEach(await queue.repeatedKeys(filter));
  let done = 0;
  for await (const page of paced(queue.pages(filter), signal)) {
    const delivered = uniqBy(page.filter(isDelivered), keyIn).filter(isFirstOfKey);
    for (const row of delivered) open.delete(keyIn(row));
    await run.take(delivered);
    options.onProgress?.((done += page.length), total);
  }
  for (const state of PHP_STATES) {
    const rows = [...open.values()].filter((entry) => entry.state === state).map(({ row }) => row);
    for (const page of chunk(rows, PAGE)) await run.take(page);
  }

  if (apply) {
    const { db } = stores.ledger;
    await matchCallbacks(stores, [service]);
    await audit(db, { actor, action: 'takeover', acao: service.name, detail: JSON.stringify(run.result.states) });
  }
  return run.result;
}

const keyIn = (row: Pick<PhpRow, 'chave'>): string => keyOfRow(service, row).toUpperCase();

/** Gives a filter that passes one row of each key. It remembers only the keys that repeat, and not the whole queue. */
function onceEach(repeatedKeys: readonly string[]): (row: PhpRow) => boolean {
  const repeated = new Set(repeatedKeys.map((chave) => keyIn({ chave })));
  const unmet = new Set(repeated);
  return (row) => !repeated.has(keyIn(row)) || unmet.delete(keyIn(row));
}

/** For each key, the row that counts among those that are not delivered. Only these are held in memory. */
async function openRows({ settings }: Stores, pages: AsyncIterable<PhpRow[]>) {
  const open = new Map<string, { state: PhpState; row: PhpRow }>();
  for await (const page of pages) {
    for (const row of page.filter((each) => !isDelivered(each))) {
      const { state, post } = outcomeOf(row, keyOfRow(service, row).split('-'), settings);
      const other = open.get(keyIn(row));
      const order = other ? PHP_STATES.indexOf(state) - PHP_STATES.indexOf(other.state) : -1;
      // What is to be posted is read from LINX, so its conteudo is not kept.
      const entry = { state, row: post ? row : { ...row, conteudo: '' } };
      if (order < 0 || (order === 0 && row.data > (other?.row.data ?? ''))) open.set(keyIn(row), entry);
    }
  }
  return open;
}

class ImportRun {
  readonly result: PhpImport;
  private readonly numbersToPost = new Set<string>();

  constructor(
    private readonly stores: Stores,
    private readonly options: ImportOptions,
  ) {
    const states = PHP_STATES.map((state) => [state, { count: 0, total: '0.00', inLedger: 0, leftOut: 0 }]);
    this.result = {
      applied: options.apply,
      states: Object.fromEntries(states) as PhpImport['states'],
      cupons: [],
      withoutId: 0,
    };
  }

  /** The same sale may have been posted under another customer, and no filter may hide that row from the ledger. */
  async noteWhatIsToBePosted(open: readonly { row: PhpRow }[]): Promise<void> {
    for (const page of chunk(open, PAGE)) {
      for (const cupom of await this.read(page.map(({ row }) => row))) {
        if (!cupom.post && this.passes(cupom)) this.numbersToPost.add(numberIn(cupom.key));
      }
    }
  }

  async take(rows: readonly PhpRow[]): Promise<void> {
    const { stores, options } = this;
    const cupons = (await this.read(rows)).filter(
      (cupom) => this.passes(cupom) || (cupom.post && this.numbersToPost.has(numberIn(cupom.key))),
    );
    const keys = cupons.map(({ key }) => key);
    const items = (await itemsWith(stores.ledger.db, 'chave', keys, KNOWN)).filter(({ acao }) => acao === service.name);
    const known = new Map(items.map((item) => [item.chave, item]));

    const fresh: (Cupom & { record: SourceRecord })[] = [];
    for (const cupom of cupons) {
      const { record, post, key } = cupom;
      const item = known.get(key);
      if (item && post && settles(post, item)) this.count(cupom, await this.settle(item.token, post));
      else if (item && !(post && isYetToBePosted(item))) this.count(cupom, 'inLedger');
      else if (record) fresh.push({ ...cupom, record });
      else this.count(cupom, 'leftOut');
    }
    if (!options.apply) return fresh.forEach((cupom) => this.count(cupom, 'imported'));

    const results = await importRecords(stores, service, fresh);
    fresh.forEach((cupom, i) => this.count(cupom, results[i]?.outcome === 'enqueued' ? 'imported' : 'inLedger'));
    const toPost = results.filter((_, i) => !fresh[i]?.post).map(({ token }) => token);
    await audit(stores.ledger.db, { actor: options.actor, action: 'takeover', acao: service.name }, toPost);
    const numbers = fresh.map(({ sale }) => sale.cupom);
    await forgetFlagged(stores.ledger.db, service.name, numbers);
  }

  private async read(rows: readonly PhpRow[]): Promise<Cupom[]> {
    return (await phpRecords(this.stores, service, rows)).map((found) => {
      const { row, current } = found;
      const outcome = outcomeOf(row, current?.parts ?? found.key.split('-'), this.stores.settings);
      const record = outcome.post ? recordAsPosted(found) : current;
      const sale = record ? listedSale(service, record) : { cupom: numberIn(found.key), day: '', total: null };
      return { ...outcome, key: record?.parts.join('-') ?? found.key, row, record, sale };
    });
  }

  /** A cupom with no day passes `since`, so that someone sees it. */
  private passes({ state, key, sale }: Cupom): boolean {
    const { since, branch, states = PHP_STATES } = this.options;
    const isInBranch = !branch || key.toUpperCase().startsWith(`${branch.toUpperCase()}-`);
    return states.includes(state) && isInBranch && !(since && sale.day && sale.day < since.slice(0, 10));
  }

  private async settle(token: string, post: EarlierPost) {
    const { stores, options } = this;
    const done = !options.apply || (await importOutcome(stores, service, { token, post }, (row) => settles(post, row)));
    return done ? 'imported' : 'inLedger';
  }

  private count({ state, sale, row, post }: Cupom, as: 'imported' | 'inLedger' | 'leftOut'): void {
    const { states, cupons } = this.result;
    if (as === 'imported') Object.assign(states[state], plus(states[state], { count: 1, total: sale.total ?? '0' }));
    else states[state][as]++;
    if (post?.verdict.message === ID_NOT_FOUND) this.result.withoutId++;
    const isListed = as === 'leftOut' || (as === 'imported' && state !== 'delivered');
    if (isListed && cupons.length < MOST_LISTED) {
      cupons.push({ ...sale, state, leftOut: as === 'leftOut', message: row.mensagem });
    }
  }
}

/** LINX's record, unless it has since changed or left. The ledger then keeps PHP's, and can tell the discrepancy. */
function recordAsPosted(found: PhpRecord): SourceRecord | undefined {
  const { key, current, captured } = found;
  const content = 'content' in captured ? captured.content : undefined;
  const hasOtherSale = current && content && differInSale(content, current.content);
  if (current && !hasChanged(found) && !hasOtherSale) return current;
  return cupomRecord(current?.parts ?? key.split('-'), content);
}

/** Other fields may differ only in how PHP read them. The closing needs the day and the amount as they were sent. */
function differInSale(phpContent: string, linxContent: string): boolean {
  if (phpContent === linxContent) return false;
  const saleIn = (content: string) => saleColumns(service, service.definition.source.parse(content));
  const [php, linx] = [saleIn(phpContent), saleIn(linxContent)];
  // PHP's driver may spell a `float` with noise in its last digits.
  const toCentavos = (amount: string | null) => amount && new Big(amount).toFixed(2);
  const dayDiffers = php.day !== null && php.day !== linx.day;
  return dayDiffers || (php.amount !== null && toCentavos(php.amount) !== toCentavos(linx.amount));
}

type Known = Pick<Item, (typeof KNOWN)[number]>;

/** No POST of this ledger has run, and no operator has forced one. */
const isYetToBePosted = (item: Known): boolean =>
  !item.forced && item.situacao !== Situacao.success && (!item.attempt || item.cause === 'unreachable');

/** Whether PHP knows more than the ledger: that Protheus took the cupom, or the id of its callback. */
function settles({ verdict, postedAt }: EarlierPost, item: Known): boolean {
  if (item.forced) return false;
  if (verdict.situacao === Situacao.awaitingCallback) return item.mensagem === ID_NOT_FOUND;
  if (verdict.situacao !== Situacao.success) return false;
  const { kind } = stateOf(item);
  // A site that went back to PHP for a while may have delivered there what Protheus had refused here.
  const wasRefusedBefore = item.cause === 'rejected' && item.data < postedAt;
  return kind === 'awaiting callback' || kind === 'outcome unknown' || wasRefusedBefore;
}
