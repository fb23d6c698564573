import { get } from 'es-toolkit/compat';
import type { Row } from '../../linx/linx';
import { lacking, phpRow, type Departure, type PhpContentReader } from '../php-content';
import { CLIENTE_COLUMNS } from './columns';
import { mapCliente } from './mapping';

const COLUMNS = [...CLIENTE_COLUMNS, 'IBGE', 'PAIS_BC'];

/** PHP's `conteudo` is the captured row, less `PF_PJ`, which it does not select. */
export const readPhpCliente: PhpContentReader = (conteudo, current) => {
  if (!('CODIGO_CLIENTE' in conteudo)) return lacking('CODIGO_CLIENTE');
  const { PF_PJ } = JSON.parse(current ?? '{}') as Row;
  const row = phpRow({ PF_PJ, ...conteudo }, COLUMNS);
  const stamp = row.DATA_PARA_TRANSFERENCIA ?? null;
  return { content: JSON.stringify(row), stamp, unknownFields: [], departures: departuresOf(row) };
};

/** What the specification, read literally, gives for the fields in which wosk departs from it, by rule. */
function bySpecification(row: Row): Record<string, Record<string, unknown>> {
  const digits = (column: string) => row[column]?.replace(/\D/g, '') ?? '';
  const phone = (tipo: string, ddd: string, number: string) =>
    digits(number) ? [{ tipo, contato: digits(ddd) + digits(number) }] : [];
  const [document, email] = [digits('CPF_CGC'), row.EMAIL?.trim()];
  return {
    L1:
      document.length > 11
        ? { tipo: 'JURIDICA', cnpj: document.padStart(14, '0'), ie: digits('RG_IE') }
        : { tipo: 'FISICA', cpf: document.padStart(11, '0'), identidade: digits('RG_IE') },
    L2: { 'endereco.numero': digits('NUMERO') },
    L3: {
      'endereco.cep': digits('CEP').padStart(8, '0'),
      'endereco.uf': row.UF?.trim().length === 2 ? row.UF.trim() : 'EX',
      contatos: [
        ...phone('TELEFONE', 'DDD', 'TELEFONE'),
        ...phone('CELULAR', 'DDD_CELULAR', 'CELULAR'),
        ...(email ? [{ tipo: 'EMAIL', contato: email }] : []),
      ],
    },
  };
}

function departuresOf(row: Row): Departure[] {
  const mapped = mapCliente(row);
  if ('problem' in mapped) return [];
  return Object.entries(bySpecification(row))
    .flatMap(([rule, fields]) =>
      Object.entries(fields).map(([field, php]) => ({ rule, field, php, ours: get(mapped.body, field) as unknown })),
    )
    .filter(({ php, ours }) => JSON.stringify(php) !== JSON.stringify(ours));
}
