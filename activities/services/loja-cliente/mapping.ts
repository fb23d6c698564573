import type { Row } from '../../linx/linx';
import { bareDocument, cut } from '../../platform/text';
import type { Mapped } from '../../capture/service';

const FOREIGN = { uf: 'EX', ibge: '9999999' };
/** Stands between the codes when a look-up gives more than one. */
const SEVERAL = ' / ';

const digits = (text: string): string => text.replace(/\D/g, '');
/** A `date` column has no time of day. */
const seconds = (time: string | null | undefined): string | null => (time ? `${time} 00:00:00`.slice(0, 19) : null);

/** One row for a customer that the city or country join repeats. Codes that disagree are all kept, to be reported. */
export function mergeLookUps(rows: [Row, ...Row[]]): Row {
  if (rows.length === 1) return rows[0];
  const codes = (column: string) => [...new Set(rows.flatMap((row) => row[column] || []))].sort().join(SEVERAL) || null;
  return { ...rows[0], IBGE: codes('IBGE'), PAIS_BC: codes('PAIS_BC') };
}

/** The first number, less a thousands dot: `100 AP 32` is house 100. */
export function houseNumber(text: string): string {
  return digits(/\d{1,3}(?:\.\d{3})+(?!\d)|\d+/.exec(text)?.[0] ?? '');
}

function phone(tipo: string, ddd: string, number: string) {
  return digits(number) ? [{ tipo, contato: digits(ddd).replace(/^0+/, '') + digits(number) }] : [];
}

/** A missing document stays empty: zeros would merge two people in ILLI. */
function documents(document: string, registration: string, company: boolean) {
  return company || document.length > 11
    ? { tipo: 'JURIDICA', cnpj: document && document.padStart(14, '0'), ie: registration }
    : { tipo: 'FISICA', cpf: document && document.padStart(11, '0'), identidade: registration };
}

export function mapCliente(row: Row): Mapped {
  const text = (column: string): string => row[column]?.trim() ?? '';
  const document = bareDocument(row.CPF_CGC);
  const state = text('UF').toUpperCase();
  const foreign = text('ESTRANGEIRO') === '1' || state === FOREIGN.uf;
  const { uf, ibge } = foreign ? FOREIGN : { uf: state, ibge: text('IBGE') };
  const bacen = text('PAIS_BC');

  const problems = [
    document.length > 14 && 'CPF_CGC tem mais de 14 caracteres',
    (!uf || uf.length > 2) && `UF inválida ("${uf}")`,
    !ibge && `Código IBGE não encontrado para a cidade "${text('CIDADE')}" (${uf})`,
    ibge.includes(SEVERAL) && `Mais de um código IBGE para a cidade "${text('CIDADE')}" (${ibge})`,
    !bacen && `Código BACEN não encontrado para o país "${text('PAIS')}"`,
    bacen.includes(SEVERAL) && `Mais de um código BACEN para o país "${text('PAIS')}" (${bacen})`,
  ].filter(Boolean);
  if (problems.length) return { problem: problems.join('; ') };

  return {
    body: {
      id: false,
      codigo: row.CODIGO_CLIENTE ?? '',
      nome: text('CLIENTE_VAREJO'),
      endereco: {
        cep: digits(text('CEP')).padStart(8, '0'),
        referencia: '',
        logradouro: cut(`${text('TIPO_LOGRADOURO')} ${text('ENDERECO')}`.trim(), 250),
        numero: houseNumber(text('NUMERO')),
        complemento: cut(text('COMPLEMENTO'), 250),
        bairro: text('BAIRRO'),
        cidade: text('CIDADE'),
        uf,
        pais: text('PAIS'),
        codigo_ibge: ibge,
        codigo_bacen: bacen,
      },
      tipo_cliente: ['CLIENTE'],
      filialCadastro: text('FILIAL'),
      genero: text('SEXO'),
      grupo: text('TIPO_VAREJO'),
      complemento: text('OBS'),
      contatos: [
        ...phone('TELEFONE', text('DDD'), text('TELEFONE')),
        ...phone('CELULAR', text('DDD_CELULAR'), text('CELULAR')),
        ...(text('EMAIL') ? [{ tipo: 'EMAIL', contato: text('EMAIL') }] : []),
      ],
      situacao: text('STATUS') === '1' ? '1' : '0',
      data_nascimento: seconds(row.ANIVERSARIO),
      data_cadastro: seconds(row.CADASTRAMENTO),
      data: seconds(row.DATA_PARA_TRANSFERENCIA),
      ...documents(document, bareDocument(row.RG_IE), text('PF_PJ') === '0'),
    },
  };
}
