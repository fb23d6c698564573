import fc from 'fast-check';
import iconv from 'iconv-lite';
import { DEFAULT_CONTRACT } from '../../activities/platform/site-contract';
import { judgeCallback, judgeReply } from '../../activities/protheus/reply';

const holds = (...args) => fc.assert(fc.property(...args), { seed: 20270102, numRuns: 1000 });
const SUBJECTS = ['cupom', 'venda', 'documento', 'registro', 'operação'];
const EXPECTED = { doc: '000123', serie: '001', filial: '01SD0001', subjects: SUBJECTS };
const TICKET = { ZB_FILIAL: '01SD0001', ZB_ID: '77' };
const UNKNOWN = 'outcome unknown';

const textOf = (body) => (typeof body === 'string' ? body : JSON.stringify(body));
const outcomeOf = (verdict) => verdict.cause ?? verdict.situacao;
const reply = (body, status = 200) =>
  judgeReply({ kind: 'reply', status, contentType: '', text: textOf(body) }, EXPECTED, DEFAULT_CONTRACT);
const callback = (body) => judgeCallback(textOf(body), EXPECTED, DEFAULT_CONTRACT);
const refusal = (message) => ({ Mensagem: 'ERRO', 'Mensagem Detalhada': message });

/** The bodies that are judged alike as a reply with a 200 and as a callback. */
const BODIES = {
  2: [
    { MENSAGEM: 'ok' },
    { Mensagem: 'Nenhum erro encontrado' },
    { Mensagem: 'Errata aplicada' },
    { Mensagem: 'OK', code: null, errorMessage: '', erros: [], erro: false, status: 200 },
    { Success: true },
    { success: 'true', message: 'Gravado' },
    { retorno: { Mensagem: 'OK' } },
    [{ Mensagem: 'OK' }],
    { data: { f2_doc: '000123' } },
    { LQ_NUM: 45 },
    '{"Mensagem":"Cupom\r\n\tincluído"}',
  ],
  rejected: [
    { MENSAGEM: 'Erro' },
    { Mensagem: '*** ERRO ***' },
    { Mensagem: '[ERRO] TES' },
    { Mensagem: 'ERRO_VALIDACAO' },
    { Mensagem: ['ERRO', 'TES'] },
    { Mensagem: 'OK', mensagem: 'ERRO' },
    { Mensagem: 'OK', retorno: { Code: 12 } },
    { Mensagem: 'OK', code: 0 },
    { ERRORCODE: 400 },
    { errorMessage: 'TES bloqueada' },
    { errors: [{ code: 'E1', message: 'TES bloqueada' }] },
    [{ Mensagem: 'OK' }, { Mensagem: 'ERRO' }],
    { L1_NUM: '45', Success: 'false' },
    { success: 0 },
    { Status: '404', Mensagem: 'Produto não encontrado' },
    { ...TICKET, ZB_DATRET: '20270102', success: false },
    { code: 500, message: 'TES 501 bloqueada' },
    '{"Mensagem":"ERRO","Mensagem Detalhada":"AJUDA:A410TE\r\nTES bloqueada"}',
  ],
  [UNKNOWN]: [
    { message: 'Welcome to nginx' },
    { status: 200, ok: true },
    { token: 'abc' },
    { error: 'no route' },
    { Mensagem: '' },
    { Mensagem: null },
    { Mensagem: false },
    { Mensagem: { texto: 'ERRO' } },
    { L1_NUM: '      ', L1_EMISSAO: '  /  /  ', L1_VLRTOT: 0 },
    { ZB_DATRET: '20270102' },
    { a: { b: { Mensagem: 'OK' } } },
    { Mensagem: 'OK', a: { b: { Mensagem: 'ERRO' } } },
    { Mensagem: 'OK', erros: ['TES bloqueada'] },
    { Mensagem: 'OK', sucesso: false },
    { Mensagem: 'OK', success: null },
    { Mensagem: 'Recebido', status: 'ERRO' },
    { Mensagem: 'OK', 'Mensagem Detalhada': 'Erro ao gerar o financeiro' },
    { Mensagem: 'Falha ao gravar' },
    { Mensagem: 'Não foi possível incluir a venda' },
    { Mensagem: 'Cupom nao incluido' },
    { Mensagem: 'Produto 555 já cadastrado' },
    { code: 500, message: 'Internal Server Error' },
    [],
    'true',
    '"OK"',
    'OK',
  ],
};

const listed = Object.entries(BODIES).flatMap(([outcome, bodies]) => bodies.map((body) => [textOf(body), outcome]));

test.each(listed)('P5, P6 %s gives %s', (body, outcome) => {
  expect([reply(body), callback(body)].map(outcomeOf).map(String)).toEqual([outcome, outcome]);
});

test('a refusal says its most detailed words, or else shows its body', () => {
  expect(reply({ retorno: { mensagem: 'ERRO', 'mensagem detalhada': 'TES' } }).message).toBe('TES');
  expect(reply({ error: 'Sem permissão' }, 403).message).toBe('Sem permissão');
  expect(reply({ code: 7 }).message).toBe('{"code":7}');
});

describe('P4 statuses', () => {
  test.each([
    { code: 500, detailedMessage: '', message: 'Internal Server Error' },
    { errorCode: 500, errorMessage: 'Erro interno do servidor' },
    { errorCode: 500 },
    { Mensagem: 'ERRO' },
    { Mensagem: 'OK' },
    { error: 'Something went wrong' },
    { code: 'a81f', message: 'um erro interno ocorreu, procure o administrador do sistema' },
    { message: 'Ocorreu uma falha no servidor. Protocolo 8812' },
    { message: 'N\ufffdo foi poss\ufffdvel processar a requisi\ufffd\ufffdo' },
    refusal('THREAD ERROR ([1234], wosk, SRV) variable does not exist CNUM on POST(WSCUPOM.PRW) line : 212'),
    { message: 'Falha ao incluir o cupom', detailedMessage: 'type mismatch on +' },
    { message: 'Transaction was deadlocked on lock resources' },
  ])('a 500 with %j may have booked the sale', (body) => {
    expect(reply(body, 500).cause).toBe(UNKNOWN);
  });

  test.each([
    { Mensagem: 'Vendedor inativo' },
    { code: 500, message: 'Internal Server Error', detailedMessage: 'Natureza 10 bloqueada' },
    refusal('Erro ao incluir: condição de pagamento inválida'),
  ])('a 500 with %j is a refusal', (body) => {
    expect(reply(body, 500).cause).toBe('rejected');
  });

  test.each([301, 307, 501, 502, 504, 505, 520, 599])('a %i is no verdict, whatever its body', (status) => {
    for (const body of [{ Mensagem: 'OK' }, refusal('TES'), refusal('já cadastrado'), TICKET]) {
      expect(reply(body, status).cause).toBe(UNKNOWN);
    }
  });

  test('only 401, 429 and 503 are ever sent again', () =>
    holds(fc.integer({ min: 200, max: 599 }), fc.constantFrom(...listed), (status, [body]) => {
      expect(reply(body, status).cause === 'unreachable').toBe([401, 429, 503].includes(status));
    }));
});

describe('P6 tickets', () => {
  test.each([
    [TICKET, '01SD0001', '77'],
    [{ Mensagem: 'OK', dados: { zb_filial: ' 01 ', zb_id: 77, zb_datret: '00/00/0000' } }, '01', '77'],
    [{ Mensagem: 'OK', ZB_FILIAL: '        ', ZB_ID: '77' }, '', '77'],
    [{ Mensagem: 'OK', ZB_ID: '77' }, '01SD0001', '77'],
  ])('%j awaits its callback', (body, zbFilial, zbId) => {
    expect(reply(body)).toMatchObject({ situacao: 5, zbFilial, zbId });
  });

  test.each([{ ZB_ID: 2 ** 60 }, { ZB_ID: 'x'.repeat(65) }, { ZB_ID: {} }, { zb_id: '78' }])(
    'a ticket with %j could never be matched, and is no success',
    (changes) => expect(reply({ Mensagem: 'OK', ...TICKET, ...changes }).cause).toBe(UNKNOWN),
  );

  test.each([
    [{}, UNKNOWN],
    [{ ZB_DATRET: '' }, UNKNOWN],
    [{ ZB_STATUS: 'E' }, UNKNOWN],
    [{ ZB_DATRET: '20270102' }, 2],
    [{ ZB_DATRET: '', Mensagem: 'OK' }, 2],
  ])('a callback with its ids and %j gives %s', (fields, outcome) => {
    expect(outcomeOf(callback({ ...TICKET, ...fields }))).toBe(outcome);
  });
});

describe('P5 a sign of refusal', () => {
  const word = fc.constantFrom('TES bloqueada', 'Produto 555', 'Saldo insuficiente');
  const wordless = fc.oneof(
    fc.tuple(fc.constantFrom('code', 'errorCode'), fc.oneof(fc.integer(), fc.string())),
    fc.tuple(fc.constant('Mensagem'), fc.constantFrom('ERRO', 'erro', ' Erro!')),
    fc.tuple(fc.constant('success'), fc.constantFrom(false, 'false')),
    fc.tuple(fc.constant('status'), fc.integer({ min: 400, max: 999 })),
  );
  const worded = fc.oneof(
    fc.tuple(fc.constant('errorMessage'), word),
    word.map((text) => ['Mensagem', `ERRO: ${text}`]),
  );
  const known = fc.constantFrom(
    ...BODIES[2].filter((body) => typeof body === 'object' && !Array.isArray(body)),
    { ...TICKET, ZB_DATRET: '20270102' },
    refusal('Cupom 000123 já cadastrado'),
    { Mensagem: 'Registro já cadastrado' },
  );
  const anyBody = fc.tuple(fc.dictionary(fc.string(), fc.jsonValue(), { maxKeys: 3 }), known);
  const place = fc.constantFrom(
    (sign) => sign,
    (sign) => ({ wrapper: sign }),
    (sign) => ({ list: [{}, sign] }),
    (sign) => ({ far: { down: [{ inside: sign }] } }),
  );
  const withSign = (sign) =>
    fc
      .tuple(anyBody, sign, place)
      .chain(([[noise, body], [name, value], put]) =>
        fc.mixedCase(fc.constant(name)).map((cased) => ({ ...noise, ...body, ...put({ [cased]: value }) })),
      );

  test('with words of its own never leaves a success', () =>
    holds(withSign(worded), (body) => reply(body).situacao !== 2 && callback(body).situacao !== 2));

  // "Já cadastrado" is itself a refusal, so a sign that adds no words leaves its meaning as it was.
  test('with no words leaves no success but "já cadastrado"', () =>
    holds(withSign(wordless), (body) => {
      for (const { situacao, alreadyHad, message } of [reply(body), callback(body)]) {
        if (situacao === 2) expect([alreadyHad, message]).toEqual([true, expect.stringContaining('já cadastrado')]);
      }
    }));

  test('in the status leaves no success but "já cadastrado"', () =>
    holds(anyBody, fc.integer({ min: 400, max: 599 }), ([noise, body], status) => {
      return reply({ ...noise, ...body }, status).situacao !== 2 || textOf(body).includes('já cadastrado');
    }));
});

test('P5 JSON with none of the fields that Protheus uses is never a verdict', () =>
  holds(fc.jsonValue(), (body) => {
    fc.pre(!/mensagem|message|code|status|success|(l1|lq|f2|zb)_/i.test(JSON.stringify(body)));
    expect([reply(JSON.stringify(body)).cause, callback(JSON.stringify(body)).cause]).toEqual([UNKNOWN, UNKNOWN]);
  }));

describe('P5 "já cadastrado"', () => {
  const isOurs = (message) => reply(refusal(message)).situacao === 2;
  const lead = fc.constantFrom('', 'Erro: ', 'Atenção, ', 'ERRO - o ', 'Não foi possível incluir: ');
  const phrase = fc.constantFrom('já cadastrado', 'ja cadastrada.', 'já está cadastrado no sistema');
  const cased = fc.constantFrom(String, (text) => text.toUpperCase());
  const misread = fc.constantFrom(
    String,
    (text) => iconv.decode(iconv.encode(text, 'cp1252'), 'utf-8'),
    (text) => iconv.decode(iconv.encode(text, 'utf-8'), 'cp1252'),
  );

  test.each([
    'Erro ao incluir o cupom 000123: registro já cadastrado',
    'Cupom fiscal 123/001 já cadastrado!',
    'Documento 01SD0001-000123-001 já se encontra cadastrado na base de dados',
    'Cupom 123 já cadastrado na filial 01SD0001',
    'Cupom 123 série 1 do cliente 000777 loja 01 já foi cadastrado anteriormente',
    'Já cadastrado: cupom 123',
    '*** Cupom\r\n123\r\njá cadastrado ***',
    ...['?', '', '&aacute;', '&#225;', '\\u00e1', '%C3%A1', 'ß', 'a\u0301', "a'"].map((a) => `Venda j${a} cadastrada`),
  ])('%j is this cupom', (message) => {
    expect(reply(refusal(message))).toMatchObject({ situacao: 2, alreadyHad: true });
  });

  test.each([
    'Fornecedor 31. Registro já cadastrado',
    'SA1; registro já cadastrado',
    'Falha na inclusão do título\nDocumento já cadastrado',
    'Cliente 777: já cadastrado',
    'Registro do cliente 777 já cadastrado',
    'Cupom 123 da filial 02RJ0007 já cadastrado',
    'Cupom 123 já cadastrado na filial 02',
    'Cupom 123/002 já cadastrado',
    'Cupom 123 PDV 9 já cadastrado',
    'Cupom 1123 já cadastrado',
    'Cupom 001 já cadastrado',
    'Cupom 123 já cadastrado para outro cliente',
    'Cupom 123 já cadastrado para o cliente 888',
    'Cupom 123 já cadastrado em outra filial',
    'Cupom 123 já cadastrado como cancelado',
    'Cupom 123 já cadastrado, mas sem financeiro',
    'Cupom 123 já cadastrado. TES 501 bloqueada',
    'Cupom 123 não cadastrado',
    'Loja cadastrada',
    `Cupom 123 já cadastrado${' '.repeat(5000)}com outro valor`,
  ])('%j is a refusal', (message) => {
    expect(reply(refusal(message)).cause).toBe('rejected');
  });

  test.each([
    [{ code: 409, message: 'Conflict' }, 2],
    [{ code: 400, message: 'Erro ao incluir o fornecedor 31' }, 'rejected'],
    [{ code: 400, details: [{ code: 1, message: 'TES bloqueada' }] }, 'rejected'],
    [{ Mensagem: 'ERRO', erros: ['TES bloqueada'] }, 'rejected'],
  ])('beside %j it gives %s', (fields, outcome) => {
    expect(outcomeOf(reply({ ...fields, detailedMessage: 'Registro já cadastrado' }))).toBe(outcome);
  });

  test('this cupom is recognised in any case and charset', () => {
    const number = fc.constantFrom('', ' 123', ': 000123', ' nº 123', ' número 000123 série 001', ' 123 do cliente 7');
    holds(lead, fc.constantFrom(...SUBJECTS), number, phrase, cased, misread, (a, subject, n, b, toCase, read) =>
      isOurs(read(toCase(`${a}${subject}${n} ${b}`))),
    );
  });

  test('another record or number, wherever it stands, makes it a refusal', () => {
    const number = fc.integer({ min: 124, max: 999_999_999 }).map(String);
    const other = fc.oneof(number, fc.constantFrom('produto', 'título 000123', 'NSU 123', 'fornecedor', 'outra'));
    const gap = fc.constantFrom(' ', ': ', '. ', '; ', '\n', ' - ');
    holds(other, gap, fc.nat(4), phrase, cased, misread, (word, between, at, b, toCase, read) => {
      const pieces = ['Erro', 'cupom', '000123', b].toSpliced(at, 0, word);
      return !isOurs(read(toCase(pieces.join(between))));
    });
  });
});

test.each([
  ['endless words', refusal(`Cupom 123 ${'o cupom n 0 '.repeat(300)}x já cadastrado`)],
  ['endless near misses', refusal(`${'j.'.repeat(400_000)} cadastrado`)],
  ['endless fields', `[${'{"code":1,"message":"a"},'.repeat(40_000)}{}]`],
  ['messages inside messages', `{"code":1,${'"message":{'.repeat(80_000)}${'}'.repeat(80_001)}`],
])('a refusal of %s is judged', (_, body) => {
  expect(reply(body).cause).toBe('rejected');
});
