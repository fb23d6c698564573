import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DEFAULT_CONTRACT } from '../../activities/platform/site-contract';
import { isNotUnderstood, judgeCallback, judgeReply } from '../../activities/protheus/reply';
import { readCallback } from '../../activities/protheus/store-callback';
import { loadSettings } from '../../workers/setup/configuration';

const folder = mkdtempSync(join(tmpdir(), 'wosk-contract-'));
afterAll(() => rmSync(folder, { recursive: true }));

const load = (PROTHEUS_CONTRACT) => loadSettings({ PROTHEUS_CONTRACT }, []).PROTHEUS_CONTRACT;
const contractOf = (json) => load(JSON.stringify(json));
function fileWith(content) {
  const path = join(folder, 'contract.json');
  writeFileSync(path, content);
  return path;
}

const EXPECTED = { doc: '123', serie: '001', filial: '01SD0001', subjects: ['cupom'] };
const reply = (body, contract) =>
  judgeReply({ kind: 'reply', status: 200, contentType: '', text: JSON.stringify(body) }, EXPECTED, contract);

describe('the setting', () => {
  test('unset or empty, it is the default', () => {
    expect([load(undefined), load(' {} ')]).toEqual([DEFAULT_CONTRACT, DEFAULT_CONTRACT]);
  });

  test('a file may be saved as Windows does', () => {
    const path = fileWith('\ufeff{\r\n"reply": { "success": { "situação": "Concluído" } }\r\n}\r\n');
    expect(reply({ SITUACAO: 'concluido' }, load(path)).situacao).toBe(2);
  });

  test.each([
    [{ replies: {} }, /Unrecognized key: "replies"/],
    [{ callback: { sucess: {} } }, /callback: Unrecognized key: "sucess"/],
    [{ reply: { id: 'a..b' } }, /reply\.id: expected a field name/],
    [{ reply: { success: {} } }, /reply\.success: must name a field/],
    [{ reply: { refusal: { situacao: [] } } }, /reply\.refusal\.situacao: /],
    [{ reply: { refusal: { situacao: { is: 'E' } } } }, /reply\.refusal\.situacao: expected a text/],
    [{ acknowledgement: { status: 500 } }, /acknowledgement\.status: /],
    [
      { completeness: { itemsCoverNet: 'off', tolerance: -1 } },
      /completeness\.tolerance: [^]*completeness\.itemsCoverNet: /,
    ],
  ])('%j is refused by the name of its field', (json, problem) => {
    expect(() => contractOf(json)).toThrow(problem);
  });

  test.each([
    ['broken JSON', () => '{"reply":{},}', 'is not JSON at position 12'],
    ['a missing file', () => join(folder, 'none.json'), 'ENOENT'],
    ['a folder', () => folder, 'must be a file'],
    ['a huge file', () => fileWith(' '.repeat(70_000)), '64 KiB'],
    ['a Latin-1 file', () => fileWith(Buffer.from('{"reply":{"id":"n\xfamero"}}', 'latin1')), 'UTF-8'],
    ['a file of settings, which is not quoted', () => fileWith('KEY=secret'), 'is not JSON$'],
  ])('%s is refused', (_, setting, problem) => {
    expect(() => load(setting())).toThrow(new RegExp(`PROTHEUS_CONTRACT: .*${problem}`));
  });
});

describe('a site with a shape of its own', () => {
  const contract = contractOf({
    reply: {
      filial: 'protocolo.loja',
      id: 'protocolo.numero',
      finished: { situacao: 'PROCESSADO' },
      message: 'motivo',
      success: { situacao: 'PROCESSADO' },
      refusal: { situacao: ['REJEITADO', 'E*'] },
    },
    callback: { filial: 'loja', id: 'numero' },
  });
  const protocolo = { loja: '01', numero: 77 };

  test.each([
    [
      { situacao: 'processado', motivo: 'Gravado' },
      { situacao: 2, message: 'Gravado' },
    ],
    [{ situacao: 'PROCESSADO', protocolo }, { situacao: 2 }],
    [
      { situacao: 'RECEBIDO', protocolo },
      { situacao: 5, zbFilial: '01', zbId: '77' },
    ],
    [
      { situacao: 'REJEITADO', protocolo, motivo: 'TES' },
      { cause: 'rejected', message: 'TES' },
    ],
    [{ dados: { situacao: 'E12' } }, { cause: 'rejected' }],
    [
      { situacao: 'REJEITADO', motivo: 'Cupom 123 já cadastrado' },
      { situacao: 2, alreadyHad: true },
    ],
    [{ situacao: 'PROCESSADO', errorCode: 400 }, { cause: 'rejected' }],
    [{ situacao: 'SUSPENSO' }, { cause: 'outcome unknown' }],
    [{ Mensagem: 'OK' }, { cause: 'outcome unknown' }],
  ])('%j gives %j', (body, verdict) => {
    expect(reply(body, contract)).toMatchObject(verdict);
  });

  test('its callback has its own ids and the marks of its reply, and the default contract understands neither', () => {
    const body = JSON.stringify({ ...protocolo, situacao: 'PROCESSADO' });
    expect(readCallback(body, contract)).toEqual({ filial: '01', id: '77', body });
    expect(judgeCallback(body, EXPECTED, contract).situacao).toBe(2);
    expect(readCallback(body, DEFAULT_CONTRACT).id).toBe('');
    expect(isNotUnderstood(judgeCallback(body, EXPECTED, DEFAULT_CONTRACT))).toBe(true);
  });
});

test('a code that the site lists as success is no refusal, while any other still is', () => {
  const contract = contractOf({ reply: { success: { code: [0, 200] } } });
  expect([0, '200', 400].map((code) => reply({ code }, contract).situacao)).toEqual([2, 2, 4]);
});

test('a wildcard for success does not hide a refusal', () => {
  const contract = contractOf({ reply: { success: { Mensagem: '*' } } });
  expect(reply({ Mensagem: 'ERRO' }, contract).cause).toBe('rejected');
});

test.each([
  [{ reply: { filial: null } }, { ZB_ID: '7' }, { ZB_ID: '7' }],
  [{ callback: { filial: null } }, { ZB_FILIAL: '01', ZB_ID: '7' }, { ZB_ID: '7' }],
  [{ reply: { filial: null }, callback: { filial: 'loja' } }, { ZB_ID: '7' }, { loja: '01SD0001', ZB_ID: '7' }],
])('under %j a reply and its callback get the same ids', (json, replied, calledBack) => {
  const contract = contractOf(json);
  const { filial, id } = readCallback(JSON.stringify(calledBack), contract);
  expect(reply(replied, contract)).toMatchObject({ situacao: 5, zbFilial: filial, zbId: id });
});
