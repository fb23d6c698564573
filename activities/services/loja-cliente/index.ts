import { sql, type SqlBool } from 'kysely';
import { defineIlliService } from '../../illi/define-service';
import { CLIENTE_COLUMNS } from './columns';
import { mapCliente, mergeLookUps } from './mapping';

export const lojaCliente = defineIlliService({
  name: 'LojaCliente',
  resource: '/bibliotecas/48df1d4a-2a73-4afc-be75-a8104533cda0/ilx_pessoa/setCliente',
  table: 'CLIENTES_VAREJO',
  key: ['CODIGO_CLIENTE'],
  columns: CLIENTE_COLUMNS,
  joined: {
    W_LCF_LX_MUNICIPIO: ['COD_MUNICIPIO_IBGE', 'DESC_MUNICIPIO', 'UF'],
    LCF_LX_PAIS: ['COD_PAIS_BC', 'DESC_PAIS'],
  },
  join: (query, { dialect }) =>
    query
      .leftJoin('W_LCF_LX_MUNICIPIO as LLM', (join) =>
        join.on(sql<SqlBool>`LLM.DESC_MUNICIPIO = ${dialect.cityName(sql`SRC.CIDADE`)} AND LLM.UF = SRC.UF`),
      )
      .leftJoin('LCF_LX_PAIS as LLP', (join) => join.on(sql<SqlBool>`LLP.DESC_PAIS = RTRIM(SRC.PAIS)`))
      .select(['LLM.COD_MUNICIPIO_IBGE as IBGE', 'LLP.COD_PAIS_BC as PAIS_BC']),
  merge: mergeLookUps,
  map: mapCliente,
  shown: { Cliente: 'CLIENTE_VAREJO', Documento: 'CPF_CGC' },
});
