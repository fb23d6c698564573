/** Protheus answers 500 to a record that it refuses, and also to any runtime error, perhaps after it has written. */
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
  /THREAD ERROR|\.(PRW|PRX|PRG|TLPP)\b|VARIABLE DOES NOT EXIST|TYPE MISMATCH|OUT OF BOUNDS|ARGUMENT (#\d+ )?ERROR|ALIAS DOES NOT EXIST|CANNOT FIND (FUNCTION|METHOD)|INVALID (PROPERTY|FIELD NAME)|ACCESS VIOLATION|OUT OF MEMORY|EXCEPTION|STACK ?TRACE|DATABASE|(ACESSO AO|FALHA NO|ERRO NO) BANCO DE DADOS|DBACCESS|TOPCONN|DEADLOCK|TIME(D )?OUT\b|TEMPO (LIMITE|ESGOTADO)|CONNECTION|CONEX\S{0,2}O|ECONN/;

/** A server's account of its own failure, whatever advice or trace number comes with it. */
const OWN_FAULT =
  /INTERNAL (SERVER )?ERROR|UNEXPECTED|UNHANDLED|(ERRO|FALHA) (INTERN|INESPERAD|DESCONHECID|[DN]O SERVIDOR)/;

/** An accent that was read in the wrong charset spoils its word, so such a word is no evidence of a cause. */
const isGeneric = (word: string): boolean => GENERIC_WORDS.has(word) || /\P{ASCII}/u.test(word);

/** Whether a reply's messages, the most detailed first, tell of a program that failed and not of a refused record. */
export function tellsOfCrash(messages: readonly string[]): boolean {
  return CRASH.test(fold(messages.join(' '))) || OWN_FAULT.test(fold(messages[0] ?? ''));
}

/** Whether the messages have a word that could be about the record. */
export function hasOwnWords(messages: readonly string[]): boolean {
  return !(fold(messages.join(' ')).match(/[\w\P{ASCII}]+/gu) ?? []).every(isGeneric);
}
