import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Linx } from '../../activities/linx/linx';
import { clienteCode, sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import type { CupomOptions, SampleCupom, SampleRow } from '../../sandbox/linx/samples';
import * as store from '../../sandbox/linx/store';
import type { Random } from '../../sandbox/random';
import { createPedidoTables, insertPedido } from '../support/pedido';

export const FOLLOW_UP_TABLE = 'FAULTS_FOLLOW_UP';
export const FOLLOW_UP_SETTINGS = ['SQL_CUPOM_INTEGRADO', 'SQL_CUPOM_ECOMMERCE', 'SQL_CUPOM_CANCELAMENTO'];
export const FREIGHT = 15;
const BRANCHES = ['01SD0001', '01SD0002', '01SD0003'];

/** What the generator knows of a sale. Its number is unique across branches. */
export interface Sale {
  doc: string;
  filial: string;
  cliente: string;
  origins: Sale[];
  rows: SampleCupom;
  /** Part of a scenario of its own, so faults that take any cupom leave it alone. */
  staged?: boolean;
  /** Not a sale at all: it stands for a record of the second service, which only an outage spoils. */
  isPedido?: boolean;
  linesMissing?: boolean;
  inCycle?: boolean;
  /** The customer that LINX gave it after it was claimed and may have been posted. */
  correctedTo?: string;
  /** LINX changed its amounts after it was delivered. `rows` stay as they were sent. */
  changedAfterDelivery?: boolean;
  /** Flagged in LINX by another program, which may have posted it. */
  stranger?: boolean;
  /** A restore took back what the ledger knew of it. */
  forgotten?: boolean;
}

/** Writes to LINX as the shops do, and remembers the truth. */
export class Shop {
  readonly sales = new Map<string, Sale>();
  /** The numbers of the second Protheus service's records, and whether a restore took each from the ledger. */
  readonly pedidos = new Map<string, { forgotten?: boolean }>();
  /** When Protheus came to have each customer. */
  readonly clienteSince = new Map<string, number>();
  /** The newest name of each customer: every edit gives a new one. */
  readonly names = new Map<string, string>();
  readonly invalidClientes = new Set<string>();
  private readonly counters = { doc: 0, cliente: 0, cfop: 0, edit: 0, branch: 0 };

  constructor(
    readonly linx: Linx,
    private readonly random: Random,
  ) {}

  async open() {
    const table = `${FOLLOW_UP_TABLE} (NAME varchar(40), FILIAL varchar(8), DOC varchar(9), CLIENTE varchar(14))`;
    await sql.raw(`CREATE TABLE ${table}`).execute(this.linx.db);
    await createPedidoTables(this.linx);
    // Waiting inside SQLite for a frozen worker's lock would stop the simulators too.
    if (this.linx.dialect.name === 'sqlite') await sql`PRAGMA busy_timeout = 0`.execute(this.linx.db);
  }

  async write<T>(work: (linx: Linx) => Promise<T>): Promise<T> {
    for (const deadline = Date.now() + 120_000; ; await sleep(10)) {
      try {
        return await work(this.linx);
      } catch (error) {
        const locked = /^SQLITE_BUSY/.test(error.code) || [1205, 1222].includes(error.number);
        if (!locked || Date.now() > deadline) throw error;
      }
    }
  }

  nextDoc = () => String(++this.counters.doc).padStart(9, '0');
  newBranch = () => `01SX${String(++this.counters.branch).padStart(4, '0')}`;
  newCode = () => clienteCode(++this.counters.cliente);

  /** A number that Protheus's view will never show. */
  hiddenDoc(): string {
    const doc = this.nextDoc();
    return isHidden(doc) ? doc : this.nextDoc();
  }

  shownDoc(): string {
    const doc = this.nextDoc();
    return isHidden(doc) ? this.nextDoc() : doc;
  }

  /** Makes a sale, which `sell` then writes. */
  draft({ origins = [], ...given }: Partial<Sale> = {}, more: Partial<CupomOptions> = {}): Sale {
    const { doc = this.nextDoc(), filial = origins[0]?.filial ?? this.random.pick(BRANCHES), cliente = '' } = given;
    const options: CupomOptions = { doc, filial, cliente, items: 1 + this.random.below(4) };
    options.parcelas = 1 + this.random.below(3);
    if (this.random.below(3) === 0)
      options.discount = { percent: this.random.pick([7, 30, 50]), header: this.random.pick(['gross', 'net']) };
    if (given.stranger) options.header = { CAPTURADO_ISNAPP: 1 };
    if (origins.length) options.troca = { origins: origins.map(({ doc, filial }) => ({ doc, filial })) };
    const sale = { ...given, doc, filial, cliente, origins, rows: sampleCupom({ ...options, ...more }) };
    this.sales.set(doc, sale);
    return sale;
  }

  sell(...sales: Sale[]) {
    const parts = sales.map(({ rows, linesMissing }) => (linesMissing ? { header: rows.header } : rows));
    return this.write((linx) => store.insertCupons(linx, parts));
  }

  async addPedido(cliente: string) {
    const num = String(this.pedidos.size + 1).padStart(6, '0');
    this.pedidos.set(num, {});
    await this.write((linx) => insertPedido(linx, num, { filial: this.random.pick(BRANCHES), cliente }));
  }

  addLines = (lines: Partial<SampleCupom>) => this.write((linx) => store.insertCupons(linx, [lines]));

  /** Adds freight to a sale, and clears its flag as the shop's program does after an edit. */
  addFreight({ doc, rows: { header } }: Sale) {
    const changes = { LQ_FRETE: FREIGHT, LQ_VLRTOT: Number(header.LQ_VLRTOT) + FREIGHT, CAPTURADO_ISNAPP: 0 };
    return this.write((linx) =>
      linx.db.updateTable(store.TABLE.header).set(changes).where('LQ_DOC', '=', doc).execute(),
    );
  }

  /** Gives a sale another customer in LINX, and gives its rows as they now are. */
  async correct({ doc, rows }: Sale, cliente: string, more: SampleRow = {}): Promise<SampleCupom> {
    const { header, itens, parcelas } = store.TABLE;
    await this.write((linx) =>
      linx.transaction(async (tx) => {
        const changes = { LQ_CLIENTE: cliente, DATA_PARA_TRANSFERENCIA: linx.dialect.now, ...more };
        await tx.updateTable(header).set(changes).where('LQ_DOC', '=', doc).execute();
        await tx.updateTable(itens).set({ LR_CLIENTE: cliente }).where('LR_DOC', '=', doc).execute();
        await tx.updateTable(parcelas).set({ L4_CLIENTE: cliente }).where('L4_DOC', '=', doc).execute();
      }),
    );
    return {
      ...rows,
      header: { ...rows.header, LQ_CLIENTE: cliente },
      itens: rows.itens.map((row) => ({ ...row, LR_CLIENTE: cliente })),
      parcelas: rows.parcelas.map((row) => ({ ...row, L4_CLIENTE: cliente })),
    };
  }

  /** Protheus comes to have these customers. */
  integrate(...codes: string[]) {
    return this.write((linx) => {
      for (const code of codes) this.clienteSince.set(code, Date.now());
      return store.markClienteIntegrado(linx, codes);
    });
  }

  async addClientes(count: number, more: SampleRow = {}): Promise<string[]> {
    const rows = Array.from({ length: count }, () =>
      sampleCliente(++this.counters.cliente, { CLIENTE_VAREJO: this.newName(), ...more }),
    );
    await this.write((linx) => store.insertClientes(linx, rows));
    for (const row of rows) this.names.set(row.CODIGO_CLIENTE, String(row.CLIENTE_VAREJO));
    return rows.map((row) => row.CODIGO_CLIENTE);
  }

  editCliente(code: string) {
    return this.write(async (linx) => {
      const name = this.newName();
      await store.updateCliente(linx, code, { CLIENTE_VAREJO: name });
      this.names.set(code, name);
    });
  }

  /** All on one stamp. Gives their `CTB_TIPO_OPERACAO`. */
  async addCfops(count: number): Promise<number[]> {
    const ids = Array.from({ length: count }, () => ++this.counters.cfop);
    const rows = ids.map((id) => sampleCfop(id));
    await this.write((linx) => store.insertCfops(linx, rows));
    return ids;
  }

  editCfop(id: number) {
    const CODIGO_FISCAL_OPERACAO = String(5000 + (++this.counters.edit % 1000));
    return this.write((linx) =>
      linx.db
        .updateTable(store.TABLE.cfop)
        .set({ CODIGO_FISCAL_OPERACAO, DATA_PARA_TRANSFERENCIA: linx.dialect.now })
        .where('CTB_TIPO_OPERACAO', '=', id)
        .execute(),
    );
  }

  private newName = () => `CLIENTE VERSAO ${++this.counters.edit}`;
}

/** Protheus's view never shows odd numbers, so that it cannot cover for a missing claim or a lost callback. */
export const isHidden = (doc: string) => Number(doc) % 2 === 1;
