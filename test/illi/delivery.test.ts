import { claimDue, storeResults } from '../../activities/illi/claims';
import { setPaused } from '../../activities/ledger/state';
import { epochOf } from '../../activities/platform/time';
import { lojaCliente } from '../../activities/services/loja-cliente';
import { updateCliente } from '../../sandbox/linx/store';
import { range, useRig } from '../capture/rig';
import { cases } from '../cases/illi-replies.json';
import { until } from '../support/until';

const rig = useRig();
const FEW = { ILLI_CONCURRENCY: '4' };

async function pending(count, changes = {}) {
  const codes = await rig.clientes(range(count), changes);
  await rig.cycle();
  return codes;
}
async function change(code, OBS) {
  await updateCliente(rig.linx, code, { OBS });
  await rig.byKey([code]);
}
const inSituacao = async (situacao) => (await rig.items()).filter((item) => item.situacao === situacao).length;
const versionsSent = () => rig.illi.requests.map(({ body }) => body.complemento);
/** Scripts the next request alone. */
const once = (script) => rig.illi.script((request) => (rig.illi.script(), script(request)));

describe('replies', () => {
  async function answered(behaviour, env = {}) {
    const [code] = await pending(1);
    rig.illi.script(() => behaviour);
    await rig.drain(env);
    return rig.item(code);
  }

  test.each(cases)('D5 $status $body gives $situacao', async ({ status, body, situacao, cause = null, mensagem }) => {
    const item = await answered({ kind: 'raw', status, body });
    expect(item).toMatchObject({ situacao, cause, ...(mensagem && { mensagem }) });
    expect(item.due_at !== null).toBe(cause === 'unreachable');
    expect(await rig.attempts()).toMatchObject([{ status, situacao, cause }]);
  });

  test.each([
    [200, '', 'unreachable', 'JSON: NÃO HOUVE RESPOSTA (HTTP 200)'],
    [200, '<b>Fatal error</b>', 'unreachable', 'JSON: NÃO HOUVE RESPOSTA (HTTP 200) <b>Fatal error</b>'],
    [200, {}, 'rejected', 'JSON: RETORNO NÃO RECONHECIDO {}'],
    [200, { success: false, message: { cep: 'inválido' } }, 'rejected', '{"cep":"inválido"}'],
    [422, { success: false, message: 'CEP' }, 'rejected', 'CEP'],
    [401, { success: false }, 'unreachable', 'JSON: NÃO HOUVE RESPOSTA (HTTP 401) {"success":false}'],
  ])('D2 %s %j is %s, and says why', async (status, body, cause, mensagem) => {
    expect(await answered({ kind: 'raw', status, body })).toMatchObject({ cause, mensagem });
  });

  test.each([{ kind: 'hang' }, { kind: 'trickle' }])('D3 the deadline ends a $kind', async (behaviour) => {
    const item = await answered(behaviour, { ILLI_TIMEOUT: '400ms' });
    expect(item).toMatchObject({ cause: 'unreachable', mensagem: expect.stringContaining('tempo esgotado') });
  });

  test.each([{ kind: 'redirect', status: 307 }, { kind: 'huge' }, { kind: 'drop' }])(
    'D3 a $kind is one request and no verdict',
    async (behaviour) => {
      expect(await answered(behaviour)).toMatchObject({ situacao: 4, cause: 'unreachable' });
      expect(rig.illi.requests).toHaveLength(1);
    },
  );

  test.each([
    ['declared', 'application/json; charset=windows-1252', {}],
    ['set', 'application/json', { ILLI_CHARSET: 'windows-1252' }],
  ])('D3 a reply is read in its %s charset', async (_, type, env) => {
    const body = Buffer.from('{"success":false,"message":"inv\xe1lido \x96 n\xe3o"}', 'latin1');
    const item = await answered({ kind: 'raw', body, headers: { 'content-type': type } }, env);
    expect(item.mensagem).toBe('inválido – não');
  });

  test('D4 a long reply is capped, and the key is stored nowhere even when ILLI echoes it', async () => {
    const ILLI_KEY = 'segredo-"canário"';
    const item = await answered({ kind: 'reject', message: `${ILLI_KEY} ${'😀'.repeat(50_000)}` }, { ILLI_KEY });
    expect(rig.illi.requests[0].body.key).toBe(ILLI_KEY);
    expect([[...item.mensagem].length, [...item.retorno].length]).toEqual([2000, 8000]);
    expect(JSON.stringify([item, await rig.attempts()])).not.toContain('canário');
  });

  test.each([
    ['a short key', 'Zq7', '{"success":false,"message":"chave Zq7 recusada"}', 4],
    ['a key that PHP escapes', 'Zq7/ação/12', String.raw`{"success":false,"key":"Zq7\/a\u00e7\u00e3o\/12"}`, 4],
    ['a key across the end of the excerpt', 'Zq7-0123456789', `${'.'.repeat(195)}Zq7-0123456789`, 4],
    ['a key that is a word of the reply', 'success', '{"success":true}', 2],
  ])('D4 %s is not stored, and does not change the verdict', async (_, ILLI_KEY, body, situacao) => {
    const item = await answered({ kind: 'raw', status: 200, body }, { ILLI_KEY });
    const [{ message, reply }] = await rig.attempts();
    expect(item.situacao).toBe(situacao);
    expect([item.mensagem, item.retorno, message, reply].join()).not.toContain(ILLI_KEY.slice(0, 3));
  });
});

describe('D1 one sender a key, always of the newest version', () => {
  test('four drains beside four cycles send each item once, within their caps', async () => {
    await rig.clientes(range(400));
    const work = async (limit) => (await rig.cycle({ CAPTURE_LIMIT: `${limit}` }), rig.drain(FEW));
    await Promise.all([37, 50, 64, 500].map(work));
    expect([await inSituacao(2), rig.illi.requests.length, (await rig.attempts()).length]).toEqual([400, 400, 400]);
    expect(rig.illi.stats.peakConcurrency).toBeLessThanOrEqual(16);
  });

  test('a change during the request waits for it, and is not settled by its refusal', async () => {
    const [code] = await pending(1, { OBS: 'v1' });
    let meanwhile;
    once(async () => {
      await change(code, 'v2');
      await change(code, 'v3');
      meanwhile = [await rig.drain(), await rig.item(code)];
      return { kind: 'reject', message: 'velho' };
    });
    await rig.drain();
    expect(meanwhile).toMatchObject([{ delivered: 0 }, { situacao: 1 }]);
    expect(versionsSent()).toEqual(['v1', 'v3']);
    expect(await rig.item(code)).toMatchObject({ situacao: 2, due_at: null });
  });

  test.each([[['v2']], [['v2', 'v3']]])(
    'an unanswered version may land after %j, so the newest goes once more',
    async (later) => {
      const [code] = await pending(1, { OBS: 'v1' });
      once(() => ({ kind: 'drop' }));
      await rig.drain();
      for (const version of later) await change(code, version).then(() => rig.drain());
      for (let i = 0; i < 2; i++) await rig.timePasses().then(() => rig.drain());
      expect(versionsSent()).toEqual(['v1', ...later, later.at(-1)]);
      expect(await rig.item(code)).toMatchObject({ situacao: 2, due_at: null, doubt: null });
    },
  );

  test("a dead sender's item waits for its claim to end, and its late word changes nothing", async () => {
    const [code] = await pending(1);
    const [claim] = await claimDue(rig.with(), lojaCliente.name, 1);
    expect(await rig.drain()).toMatchObject({ state: 'idle', delivered: 0 });
    await rig.timePasses();
    expect(await rig.drain()).toMatchObject({ delivered: 1 });
    await storeResults({ ...rig.with(), destination: 'illi', services: [lojaCliente.name] }, [{ claim }]);
    expect(await rig.item(code)).toMatchObject({ situacao: 2, due_at: null });
  });

  test('a claim that grew old in the line is taken anew before its request starts', async () => {
    await pending(2);
    once(() => ({ kind: 'delay', ms: 600 }));
    await rig.drain({ ILLI_CONCURRENCY: '1', CLAIM_MARGIN: '500ms' });
    expect(new Set((await rig.attempts()).map(({ attempt }) => attempt)).size).toBe(2);
    expect([await inSituacao(2), rig.illi.requests.length]).toEqual([2, 2]);
  });
});

describe('D2 outages and bad items', () => {
  test('while ILLI is down the backlog stays pending and is probed, and then all of it is sent', async () => {
    await pending(100);
    await rig.illi.down();
    expect(await rig.drain(FEW)).toMatchObject({ state: 'held' });
    expect(await inSituacao(0)).toBeGreaterThanOrEqual(90);
    expect(await rig.drain(FEW)).toMatchObject({ state: 'held', failed: 0 });
    await rig.timePasses();
    expect(await rig.drain(FEW)).toMatchObject({ state: 'held', failed: 1 });
    await rig.illi.up();
    await rig.timePasses();
    expect(await rig.drain(FEW)).toMatchObject({ state: 'idle', delivered: 100 });
  });

  test('D6 an item that always crashes ILLI backs off to an hour, keeps few attempts, and holds nothing', async () => {
    const [code] = await pending(1);
    const quick = { ...FEW, RETRY_FIRST: '1s', RETRY_MOST: '30s' };
    rig.illi.script(({ key }) => (key === code ? { kind: 'html' } : undefined));
    for (let i = 0; i < 15; i++) await rig.timePasses().then(() => rig.drain(quick));
    const { due_at, data, failures } = await rig.item(code);
    expect([failures, epochOf(due_at) - epochOf(data)]).toEqual([15, 3_600_000]);
    expect(await rig.attempts()).toHaveLength(4);
    await rig.clientes([2]).then(() => rig.cycle());
    expect(await rig.drain(quick)).toMatchObject({ state: 'idle', delivered: 1, failed: 0 });
  });

  test('an item that failed keeps its 4 and its message when its claim is handed back', async () => {
    const [code] = await pending(1);
    once(() => ({ kind: 'html' }));
    await rig.drain();
    await rig.timePasses();
    const { mensagem, due_at } = await rig.item(code);
    const [claim] = await claimDue(rig.with(), lojaCliente.name, 1);
    await storeResults({ ...rig.with(), destination: 'illi', services: [lojaCliente.name] }, [{ claim }]);
    expect(await rig.item(code)).toMatchObject({ situacao: 4, cause: 'unreachable', mensagem, due_at, failures: 1 });
  });

  test('a rejection is final, and no answer is tried again', async () => {
    const [rejected] = await pending(2);
    rig.illi.script(({ key }) => (key === rejected ? { kind: 'reject', message: 'não' } : { kind: 'html' }));
    await rig.drain();
    rig.illi.script();
    await rig.timePasses();
    await rig.drain();
    expect(await rig.items()).toMatchObject([{ situacao: 4, cause: 'rejected' }, { situacao: 2 }]);
  });

  test('a run of items that crash ILLI holds up none behind it, fresh or on its retries', async () => {
    const poison = new Set((await pending(100)).slice(0, 40));
    rig.illi.script(({ key }) => (poison.has(key) ? { kind: 'html' } : undefined));
    expect(await rig.drain(FEW)).toMatchObject({ delivered: 60, failed: 40 });

    await rig.timePasses();
    await rig.clientes(range(30, 101));
    await rig.cycle();
    expect(await rig.drain(FEW)).toMatchObject({ delivered: 30 });
  });

  test('an item that failed in an outage goes before those that always fail', async () => {
    const codes = await pending(21);
    await rig.db.updateTable('wosk_queue').set({ situacao: 4, cause: 'unreachable', failures: 9 }).execute();
    await rig.db.updateTable('wosk_queue').set({ failures: 1 }).where('chave', '=', codes[10]).execute();
    rig.illi.script(({ key }) => (key === codes[10] ? undefined : { kind: 'html' }));
    await rig.illi.down().then(() => rig.drain({ ILLI_CONCURRENCY: '1' }));
    await rig.illi.up().then(() => rig.timePasses());
    await rig.drain(FEW);
    expect(rig.illi.requests[0].key).toBe(codes[10]);
  });

  test('a request that hangs holds up no other', async () => {
    const [slow] = await pending(50);
    rig.illi.script(async ({ key }) => void (key === slow && (await until(async () => (await inSituacao(2)) === 49))));
    expect(await rig.drain(FEW)).toMatchObject({ state: 'idle', delivered: 50 });
  });

  test('a mapping that throws, or gives what JSON cannot hold, fails only its own item', async () => {
    const codes = await pending(3);
    const map = (content) =>
      content.includes(codes[0])
        ? JSON.parse('{')
        : content.includes(codes[1])
          ? { body: { n: 1n } }
          : lojaCliente.map(content);
    await rig.drain({}, { service: { ...lojaCliente, map } });
    expect(await rig.items()).toMatchObject([{ cause: 'invalid' }, { cause: 'invalid' }, { situacao: 2 }]);
  });
});

describe('a drain', () => {
  test('of invalid items alone lets the event loop turn, and finishes them', async () => {
    await pending(300, { PAIS: 'ATLANTIDA' });
    let mapped = 0;
    let seenByLoop;
    const map = (content) => (mapped++ || setImmediate(() => (seenByLoop = mapped)), lojaCliente.map(content));
    expect(await rig.drain(FEW, { service: { ...lojaCliente, map } })).toMatchObject({ state: 'idle', failed: 300 });
    expect(seenByLoop).toBeLessThan(300);
  });

  test('sends nothing while ILLI is paused', async () => {
    await pending(3);
    await setPaused(rig.db, 'illi', true);
    expect(await rig.drain()).toMatchObject({ state: 'paused', delivered: 0 });
    expect(await inSituacao(0)).toBe(3);
  });

  test('that is stopped records the requests in flight and leaves nothing claimed', async () => {
    await pending(100);
    const stop = new AbortController();
    rig.illi.script(() => (stop.abort(), { kind: 'delay', ms: 200 }));
    const { state, delivered } = await rig.drain(FEW, { stop: stop.signal });
    expect([state, await inSituacao(2), await inSituacao(0)]).toEqual([
      'working',
      rig.illi.accepted.length,
      100 - delivered,
    ]);
  });
});
