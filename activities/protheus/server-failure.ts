import { fold } from '../platform/text';

/** The words of "Internal Server Error", "Ocorreu um erro interno no servidor" and their like, without accents. */
const GENERIC_WORDS = new Set(
  `HTTP 500 OK INTERNAL SERVER ERROR ERRORS AN A THE HAS OCCURRED UNEXPECTED UNKNOWN UNHANDLED FAILED FAILURE SOMETHING
  WENT WRONG REQUEST PROCESSING WHILE PLEASE TRY AGAIN LATER CONTACT YOUR SYSTEM ADMINISTRATOR SERVICE UNAVAILABLE
  ERRO FALHA FALHOU INTERNO INTERNA INESPERADO INESPERADA DESCONHECIDO DESCONHECIDA GENERICO OCORREU HOUVE UM UMA O AO
  NO NA DO DA DE EM COM SUA SERVIDOR SERVICO SISTEMA PROTHEUS REST API NAO FOI POSSIVEL PROCESSAR PROCESSAMENTO EXECUTAR
  EXECUCAO REQUISICAO SOLICITACAO INDISPONIVEL TENTE NOVAMENTE MAIS TARDE POR FAVOR CONTATE ENTRE CONTATO ADMINISTRADOR
  SUPORTE VERIFIQUE CONSULTE LOG`.split(/\s+/),
);

/** What AdvPL, DBAccess or a proxy says when a program stops half-way. */
const CRASH =
  /THREAD ERROR|\.(PRW|PRX|PRG|TLPP)\b|VARIABLE DOES NOT EXIST|TYPE MISMATCH|OUT OF BOUNDS|ARGUMENT (#\d+ )?ERROR|ALIAS DOES NOT EXIST|CANNOT FIND (FUNCTION|METHOD)|INVALID (PROPERTY|FIELD NAME)|ACCESS VIOLATION|OUT OF MEMORY|EXCEPTION|STACK ?TRACE|DBACCESS|TOPCONN|DEADLOCK|TIME(D )?OUT\b|TEMPO (LIMITE|ESGOTADO)|CONNECTION|CONEX\S{0,2}O|ECONN/;

/** An accent that was read in the wrong charset spoils its word, so such a word is no evidence of a cause. */
const isGeneric = (word: string): boolean => GENERIC_WORDS.has(word) || /\P{ASCII}/u.test(word);

/**
 * Whether the messages of a 500 say only that the server failed, and nothing about the record.
 * Protheus answers so to any runtime error, perhaps after it has written the record.
 */
export function isServerFailure(messages: readonly string[]): boolean {
  const text = fold(messages.join(' '));
  return CRASH.test(text) || (text.match(/[\w\P{ASCII}]+/gu) ?? []).every(isGeneric);
}
