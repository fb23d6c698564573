import fc from 'fast-check';
import iconv from 'iconv-lite';
import { clienteSchema } from '../../activities/services/loja-cliente/pdv/contract';
import { text } from '../../activities/platform/request-fields';
import { parseDate } from '../../activities/platform/typed-date';
import { punctuated, spellingsOf } from '../../activities/services/loja-cliente/document';
import { Refusal } from '../../activities/platform/refusal';
import { writeFailure } from '../../activities/services/loja-cliente/pdv/write-failure';
import { LOCK_REFUSED } from '../../activities/linx/dialect';
import { presentedToken } from '../../workers/http/auth';
import { parseBody } from '../../workers/http/body';
import { base } from '../cases/endpoint.json';

fc.configureGlobal({ seed: 3, numRuns: 300 });

test('E2 a date reads the same ISO and day-first', () => {
  const dates = fc.date({ min: new Date('1753-01-01Z'), max: new Date('9999-12-31Z'), noInvalidDate: true });
  fc.assert(
    fc.property(dates, (date) => {
      const iso = date.toISOString();
      const [year, month, day, clock] = iso.slice(0, 19).split(/[-T]/);
      for (const typed of [iso, `${day}/${month}/${year} ${clock}`, `${+day}.${+month}.${year} ${clock}`]) {
        expect(parseDate(typed)).toBe(`${year}-${month}-${day} ${clock}.000`);
      }
    }),
  );
});

test.each([
  '29/02/1900',
  '02/13/1990',
  '01/02/90',
  '0000-00-00',
  '1752-12-31',
  '1990-01-01 24:00',
  '1990-01/01',
  '32874',
])('E2 %s is not guessed at', (typed) => expect(parseDate(typed)).toBeUndefined());

test('E2 a character is accepted exactly when it is printable and survives CP1252', () => {
  const schema = text(1);
  const all = Array.from({ length: 0x2200 }, (_, point) => String.fromCodePoint(point));
  const survives = (letter) => iconv.decode(iconv.encode(letter, 'cp1252'), 'cp1252') === letter;
  const storable = all.filter((letter) => survives(letter) && /[\P{Cc}\t\n\r]/u.test(letter));
  expect(all.filter((letter) => schema.safeParse(letter).success)).toEqual(storable);
});

test('E2 a punctuated document is the same customer as the bare one', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^([1-9]\d{10}|[1-9A-Z][0-9A-Z]{11}\d\d)$/), (bare) => {
      expect(punctuated(bare)).toMatch(/\..*-\d\d$/);
      const parsed = clienteSchema.parse({ ...base, CPF_CGC: punctuated(bare).toLowerCase() });
      expect(parsed).toMatchObject({ CODIGO_CLIENTE: bare, CPF_CGC: bare });
    }),
  );
});

test('E2 a document is looked up with any number of its leading zeros, bare and punctuated', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 100, max: 99_999_999_999 }),
      fc.constantFrom(11, 14),
      fc.nat(14),
      (n, width, kept) => {
        const whole = String(n).padStart(width, '0');
        const spellings = spellingsOf(whole);
        expect(spellings).toEqual(
          expect.arrayContaining([String(n).padStart(Math.min(kept, width), '0'), punctuated(whole)]),
        );
        for (const spelling of spellings) expect(Number(spelling.replace(/\D/g, ''))).toBe(n);
      },
    ),
  );
});

test('E2 invisible marks change nothing, wherever they stand', () => {
  const marks = fc.constantFrom('\u200b', '\u200e', '\u202a', '\u202c', '\u2060', '\ufeff', '\u00ad', '\ufe0f');
  const body = { ...base, TELEFONE: '98888-7777', ANIVERSARIO: '01/02/1990', CIDADE: 'São Paulo', PF_PJ: 'true' };
  const texts = Object.keys(body).filter((name) => typeof body[name] === 'string');
  fc.assert(
    fc.property(fc.constantFrom(...texts), marks, fc.nat(12), (name, mark, at) => {
      const marked = { ...body, [name]: body[name].slice(0, at) + mark + body[name].slice(at) };
      expect(clienteSchema.parse(marked)).toEqual(clienteSchema.parse(body));
    }),
  );
});

test('E1 any value in any field gives a customer or a message in Portuguese, never a crash', () => {
  const names = fc.constantFrom(...Object.keys(clienteSchema.in.shape));
  const bodies = fc.dictionary(names, fc.jsonValue({ maxDepth: 1 })).map((changes) => ({ ...base, ...changes }));
  fc.assert(
    fc.property(fc.oneof(bodies, fc.jsonValue()), (body) => {
      const { data, error } = clienteSchema.safeParse(body);
      if (data) expect(data.CODIGO_CLIENTE).toMatch(/^.{1,14}$/s);
      else for (const { message } of error.issues) expect(message).toMatch(/^(campo|deve|aceita|tem|informe|o corpo) /);
    }),
    { numRuns: 2000 },
  );
});

test('E1 any bytes give JSON or a refusal, and JSON comes back whole', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.json({ maxDepth: 4 }), (bytes, json) => {
      expect(parseBody(Buffer.from(`\ufeff${json}`), 'utf-8')).toEqual(JSON.parse(json));
      expect(() => parseBody(Buffer.from([0x7d, ...bytes]), 'utf-8')).toThrow(Refusal);
    }),
  );
});

test('a Basic password keeps its colons and accents', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (token) => {
      expect(presentedToken(`basic ${Buffer.from(`pdv:a:${token}`).toString('base64')}`)).toBe(`a:${token}`);
    }),
  );
});

test("E5 SQL Server's note that a trigger ended the transaction does not hide the trigger's message", () => {
  const error = {
    number: 3609,
    message: 'The transaction ended',
    precedingErrors: [{ number: 50000, message: 'Não' }],
  };
  expect(writeFailure(error)).toMatchObject({ reason: 'conflict', message: 'CLIENTES_VAREJO: Não' });
});

test.each([
  { number: 50000, message: LOCK_REFUSED },
  { number: 1205, message: 'deadlock' },
  { code: 'ESOCKET', message: 'Failed to connect' },
])('E1 "$message" is worth another try, so it is no conflict', (error) => {
  expect(writeFailure(error).reason).toBe('unavailable');
});
