import { omit } from 'es-toolkit';
import type { AliasedExpression } from 'kysely';
import { toRow, type Column, type Linx, type LinxDb, type Row } from '../../../linx/linx';
import { invalidFields } from '../../../platform/refusal';
import { tooLong } from '../../../platform/request-fields';
import { documentOf, withoutLeadingZeros } from '../document';
import { isForeigner, PUNCTUATED_FIELDS, type PdvCliente } from './contract';
import { fitting } from './masks';
import { CLIENTES, filiaisOf, holderOf, tipoOf } from './lookups';
import { conflict, writeFailure } from './write-failure';

export interface Saved {
  outcome: 'inserted' | 'updated' | 'kept';
  CODIGO_CLIENTE: string;
  CADASTRAMENTO: string | null;
  DATA_PARA_TRANSFERENCIA: string | null;
}

type Values = Record<string, string | number | boolean | null | undefined>;

const READ_BACK = ['CODIGO_CLIENTE', 'CPF_CGC', 'UF', 'CADASTRAMENTO', 'DATA_PARA_TRANSFERENCIA'];

/** Inserts or merges a customer in one transaction. Whatever stops it is thrown as a `Refusal`. */
export async function saveCliente(linx: Linx, cliente: PdvCliente, obsPrefix: string): Promise<Saved> {
  try {
    // Read before the transaction: inside it, a second connection could wait for ever on a full pool.
    const columns = await linx.columns(CLIENTES);
    const readBack = await linx.select(CLIENTES, READ_BACK);
    return await linx.transaction((tx) => new Write(tx, linx.dialect, columns, readBack, cliente).run(obsPrefix));
  } catch (error) {
    throw writeFailure(error);
  }
}

class Write {
  constructor(
    private readonly tx: LinxDb,
    private readonly dialect: Linx['dialect'],
    private readonly columns: ReadonlyMap<string, Column>,
    private readonly readBack: AliasedExpression<unknown, string>[],
    private readonly cliente: PdvCliente,
  ) {}

  async run(obsPrefix: string): Promise<Saved> {
    // Always the code and then the document, so that two writes cannot wait for each other.
    await this.lock('codigo', this.cliente.CODIGO_CLIENTE);
    const stored = await this.read();
    if (stored && this.cliente.OMS) return saved('kept', stored);
    await (stored ? this.update(stored) : this.insert(obsPrefix));
    // Triggers forbid OUTPUT, falsify row counts and may set the dates, so the row itself is the proof.
    const written = await this.read();
    if (!written) throw conflict('o LINX descartou o cadastro sem informar o motivo');
    return saved(stored ? 'updated' : 'inserted', written);
  }

  private async insert(obsPrefix: string): Promise<void> {
    const { cliente, tx, dialect } = this;
    const filiais = await filiaisOf(tx, cliente.FILIAL);
    const values = {
      ...this.changeable(),
      CODIGO_CLIENTE: cliente.CODIGO_CLIENTE,
      FILIAL: filiais[0],
      TIPO_VAREJO: await tipoOf(tx, cliente.TIPO_VAREJO),
      STATUS: cliente.STATUS ?? 1,
      OBS: (obsPrefix + (cliente.OBS ?? '')).trimEnd() || undefined,
    };
    const problems = this.overflows(values, { OBS: obsPrefix.length });
    if (!filiais.length) problems.push('FILIAL: não existe em FILIAIS');
    if (filiais.length > 1) problems.push(`FILIAL: pode ser ${filiais.join(' ou ')}; informe o código completo`);
    if (problems.length) throw invalidFields(problems);
    await this.claimDocument(cliente.ESTRANGEIRO);
    const stamps = { CADASTRAMENTO: dialect.now, DATA_PARA_TRANSFERENCIA: dialect.now };
    await tx
      .insertInto(CLIENTES)
      .values({ ...this.parameters(values), ...stamps })
      .execute();
  }

  private async update(stored: Row): Promise<void> {
    const { cliente, tx, dialect } = this;
    const ESTRANGEIRO = isForeigner({ ESTRANGEIRO: cliente.ESTRANGEIRO, UF: cliente.UF ?? stored.UF });
    const values = { ...this.changeable(), ESTRANGEIRO };
    const problems = this.overflows(values);
    if (problems.length) throw invalidFields(problems);
    // Only a change of document is checked, so that old duplicates stay editable.
    const [posted, held] = [cliente.CPF_CGC, stored.CPF_CGC].map((typed) => withoutLeadingZeros(documentOf(typed)));
    if (posted !== held) await this.claimDocument(ESTRANGEIRO);
    await tx
      .updateTable(CLIENTES)
      .set({ ...this.parameters(values), DATA_PARA_TRANSFERENCIA: dialect.now })
      .where('CODIGO_CLIENTE', '=', cliente.CODIGO_CLIENTE)
      .execute();
  }

  private async claimDocument(foreigner: boolean): Promise<void> {
    const document = this.cliente.CPF_CGC;
    if (foreigner || !document) return;
    await this.lock('documento', withoutLeadingZeros(document));
    const holder = await holderOf(this.tx, document, !this.cliente.PF_PJ);
    if (holder !== undefined) throw conflict(`o CPF_CGC ${document} já pertence ao cliente de código ${holder}`);
  }

  private async lock(kind: string, value: string): Promise<void> {
    // Lock names are compared exactly, and LINX's keys without case.
    await this.dialect.lock(`wosk/cliente/${kind}/${value.toUpperCase()}`).execute(this.tx);
  }

  private async read(): Promise<Row | undefined> {
    const query = this.tx.selectFrom(CLIENTES).select(this.readBack);
    const row = await query.where('CODIGO_CLIENTE', '=', this.cliente.CODIGO_CLIENTE).executeTakeFirst();
    return row && toRow(row);
  }

  /** The fields that a later post may change. */
  private changeable(): Values {
    const values: Values = omit(this.cliente, ['CODIGO_CLIENTE', 'FILIAL', 'TIPO_VAREJO', 'OMS']);
    for (const name of PUNCTUATED_FIELDS) {
      const typed = this.cliente[name];
      if (typed) values[name] = fitting(typed, this.columns.get(name)?.length ?? Infinity);
    }
    return values;
  }

  /** A site's column may be narrower than the contract. `added` counts characters that the caller did not send. */
  private overflows(values: Values, added: Record<string, number> = {}): string[] {
    return Object.entries(values).flatMap(([name, value]) => {
      const most = this.columns.get(name)?.length ?? Infinity;
      if (typeof value !== 'string' || value.length <= most) return [];
      return `${name}: ${tooLong(most - (added[name] ?? 0))}`;
    });
  }

  /** An undefined value is left out of the statement, which keeps what is stored. */
  private parameters(values: Values): Record<string, unknown> {
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    return Object.fromEntries(
      given.map(([name, value]): [string, unknown] => {
        if (name === 'ANIVERSARIO') return [name, this.dialect.datetime(String(value))];
        return [name, typeof value === 'boolean' ? Number(value) : value];
      }),
    );
  }
}

function saved(outcome: Saved['outcome'], row: Row): Saved {
  return {
    outcome,
    CODIGO_CLIENTE: row.CODIGO_CLIENTE ?? '',
    CADASTRAMENTO: row.CADASTRAMENTO?.slice(0, 19) ?? null,
    DATA_PARA_TRANSFERENCIA: row.DATA_PARA_TRANSFERENCIA?.slice(0, 19) ?? null,
  };
}
