import type { Random } from '../random';

/** A row to insert. A column that is left out, or undefined, takes its default. */
export type SampleRow = Record<string, string | number | boolean | null | undefined>;

const FIRST_NAMES = ['Ana', 'Bruno', 'Cecília', 'Davi', 'Elisa', 'Fábio', 'Helena', 'João', 'Lúcia', 'Otávio'];
const SURNAMES = ['Almeida', 'Araújo', 'Barros', 'Conceição', "D'Ávila", 'Gonçalves', 'Moreira', 'Prado', 'Teixeira'];

export function personName(random: Random): string {
  return `${random.pick(FIRST_NAMES)} ${random.pick(SURNAMES)} ${random.pick(SURNAMES)}`;
}

/** Appends the modulo 11 digit of a CPF or an NFC-e key. Weights rise from 2 on the right, up to `topWeight`. */
export function withCheckDigit(digits: string, topWeight: number): string {
  let sum = 0;
  for (let i = 0; i < digits.length; i++) sum += Number(digits[digits.length - 1 - i]) * (2 + (i % (topWeight - 1)));
  return digits + String(sum % 11 < 2 ? 0 : 11 - (sum % 11));
}

export interface CupomParts {
  doc: string;
  filial?: string;
  serie?: string;
  /** Blank by default: a walk-in sale, which waits for no customer. */
  cliente?: string;
  loja?: string;
}

/** A cupom's five key parts, with the samples' defaults. */
export function cupomParts(parts: CupomParts): Required<CupomParts> {
  const { filial = '01SD0001', doc, serie = '001', cliente = '', loja = '01' } = parts;
  return { filial, doc, serie, cliente, loja };
}
