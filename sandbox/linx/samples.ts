import { seeded } from '../random';
import { CITIES, FILIAIS } from './reference';
import { personName, withCheckDigit, type SampleRow } from './sample-values';

export { sampleCupom, type CupomOptions, type Origin, type SampleCupom } from './sample-cupom';
export type { SampleRow };

const STREETS = ['das Acácias', 'do Farol', 'Sete de Setembro', 'das Gaivotas', 'São Sebastião', 'dos Ipês'];
const BAIRROS = ['Centro', 'Jardim Botânico', 'Vila Nova', 'Boa Vista', 'Santa Cecília'];
const OPERATIONS = ['102', '405', '202', '152', '910', '949'];

/** The code of sample customer `n`: a well-formed CPF, as in most shops. It rises with `n`. */
export function clienteCode(n: number): string {
  return withCheckDigit(withCheckDigit(String(900_000_000 + n), 11), 11);
}

/** A row of `CLIENTES_VAREJO` that ILLI accepts, once the reference tables are seeded. It has no stamp. */
export function sampleCliente(n: number, overrides: SampleRow = {}): SampleRow & { CODIGO_CLIENTE: string } {
  const random = seeded(`cliente ${n}`);
  const city = random.pick(CITIES);
  const code = clienteCode(n);
  return {
    CODIGO_CLIENTE: code,
    CLIENTE_VAREJO: personName(random),
    FILIAL: random.pick(FILIAIS).FILIAL,
    PF_PJ: 1,
    CPF_CGC: code,
    RG_IE: random.digits(9),
    ANIVERSARIO: `${1950 + random.below(55)}-0${1 + random.below(9)}-${10 + random.below(18)} 00:00:00.000`,
    SEXO: random.pick(['F', 'M']),
    TIPO_LOGRADOURO: random.pick(['RUA', 'AVENIDA', 'TRAVESSA']),
    ENDERECO: random.pick(STREETS),
    NUMERO: String(1 + random.below(2000)),
    COMPLEMENTO: random.pick([null, 'AP 302', 'CASA 2']),
    BAIRRO: random.pick(BAIRROS),
    CIDADE: city.name,
    UF: city.uf,
    CEP: `${city.cep}-${random.digits(3)}`,
    PAIS: 'BRASIL',
    DDD_CELULAR: city.ddd,
    CELULAR: `9${random.digits(8)}`,
    EMAIL: `cliente${n}@example.com`,
    ESTRANGEIRO: 0,
    TIPO_VAREJO: 'CLIENTE VAREJO',
    STATUS: 1,
    CADASTRAMENTO: `2024-0${1 + random.below(9)}-${10 + random.below(18)} 10:00:00.000`,
    ...overrides,
  };
}

/** A row of `CTB_LX_CARACTERISTICA_CFOP` whose key is `n-1-0`. It has no stamp. */
export function sampleCfop(n: number, overrides: SampleRow = {}): SampleRow {
  const operation = seeded(`cfop ${n}`).pick(OPERATIONS);
  return {
    CTB_TIPO_OPERACAO: n,
    INDICADOR_CFOP: 1,
    INDICADOR_FISCAL_TERCEIRO: 0,
    CODIGO_FISCAL_OPERACAO: `5${operation}`,
    CODIGO_FISCAL_INTERESTADUAL: `6${operation}`,
    CODIGO_FISCAL_EXTERIOR: `7${operation}`,
    INATIVO: 0,
    ...overrides,
  };
}
