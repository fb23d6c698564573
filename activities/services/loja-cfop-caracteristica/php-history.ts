import { lacking, phpRow, type PhpContentReader } from '../php-content';
import { CFOP_COLUMNS } from './columns';

/** `key` is ILLI's API key, which wosk adds when it sends. */
const KNOWN = new Set<string>([...CFOP_COLUMNS, 'key']);

/** PHP sends its `conteudo` as it stands. */
export const readPhpCfop: PhpContentReader = (conteudo) => {
  if (!('CTB_TIPO_OPERACAO' in conteudo)) return lacking('CTB_TIPO_OPERACAO');
  const row = phpRow(conteudo, CFOP_COLUMNS);
  return {
    content: JSON.stringify(row),
    stamp: row.DATA_PARA_TRANSFERENCIA ?? null,
    unknownFields: Object.keys(conteudo).filter((field) => !KNOWN.has(field)),
    departures: [],
  };
};
