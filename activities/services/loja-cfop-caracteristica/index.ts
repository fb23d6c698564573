import { defineIlliService } from '../../illi/define-service';
import { CFOP_COLUMNS } from './columns';

export const lojaCfopCaracteristica = defineIlliService({
  name: 'LojaCfopCaracteristica',
  resource: '/bibliotecas/0b2c5127-7e14-4f17-a4bb-1cdc30a741a8/ilx_tributacao/api/setCfopCaracteristica',
  table: 'CTB_LX_CARACTERISTICA_CFOP',
  key: ['CTB_TIPO_OPERACAO', 'INDICADOR_CFOP', 'INDICADOR_FISCAL_TERCEIRO'],
  numericKey: true,
  columns: CFOP_COLUMNS,
  map: (row) => ({
    body: {
      ...Object.fromEntries(CFOP_COLUMNS.map((column) => [column, row[column] ?? ''])),
      DATA_PARA_TRANSFERENCIA: row.DATA_PARA_TRANSFERENCIA?.slice(0, 19) ?? '',
    },
  }),
});
