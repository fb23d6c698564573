/** What an operator can do in Temporal's Web UI must neither send a record nor show something untrue. */
import { sql } from 'kysely';
import { sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import { insertClientes, insertCupons, TABLE } from '../../sandbox/linx/store';
import endpoint from '../cases/endpoint.json';
import { reset, resetPoints, rests, shows, statusOf } from '../support/runs';
import { startBlackBox } from '../support/stack';
import { until } from '../support/until';

let stack;
beforeAll(async () => void (stack = await startBlackBox()), 120_000);
afterEach(() => stack.protheus.script());
afterAll(() => stack.stop());

const schedule = (id) => stack.client.schedule.getHandle(id);
const answer = (behaviour) => stack.protheus.script(({ key }) => key && behaviour);

async function whilePaused(ids, work) {
  for (const id of ids) await schedule(id).pause();
  for (const id of ids) await until(async () => (await schedule(id).describe()).info.runningActions.length === 0);
  await work().finally(() => Promise.all(ids.map((id) => schedule(id).unpause())));
}

const showsDelivered = (run) =>
  until(async () => {
    const { status, searchAttributes } = await run.describe();
    return expect([status.name, searchAttributes.WoskSituacao]).toEqual(['COMPLETED', [2]]) ?? true;
  }, 20_000);

test('a paused capture holds through a PDV post, a retry and a resume, and status shows it', async () => {
  const [refused, unrelated] = [sampleCliente(1), sampleCliente(2)];
  stack.illi.script(() => ({ kind: 'reject', message: 'Cadastro bloqueado' }));
  await insertClientes(stack.linx, [refused]);
  await stack.reaches(refused.CODIGO_CLIENTE, { cause: 'rejected' });
  stack.illi.script();

  await whilePaused(['capture/LojaCliente'], async () => {
    await insertClientes(stack.linx, [unrelated]);
    const posted = await fetch(`${stack.url}/rest/cliente`, {
      method: 'POST',
      headers: { authorization: `Bearer ${stack.env.PDV_TOKEN}`, 'content-type': 'application/json' },
      body: JSON.stringify({ ...endpoint.base, CIDADE: 'São Paulo', PAIS: 'BRASIL' }),
    });
    expect(posted.status).toBe(200);
    await stack.wosk('resume', 'illi');
    await stack.wosk('queue', 'retry', refused.CODIGO_CLIENTE);
    await stack.reaches(refused.CODIGO_CLIENTE, 2);
    expect(await stack.item(unrelated.CODIGO_CLIENTE)).toBeUndefined();
    await until(async () => expect((await stack.wosk('status', 'LojaCliente')).stdout).toMatch(/paused/i) ?? true);
  });
  await stack.reaches(unrelated.CODIGO_CLIENTE, 2);
});

test('a Reset, to any event, does not apply an earlier release again', async () => {
  const { header, ...lines } = sampleCupom({ doc: '000001', cliente: '777' });
  await insertCupons(stack.linx, [{ header }]);
  const run = stack.run(await stack.cupomReaches('000001', { cause: 'incomplete' }));
  await run.signal('release');
  await shows(run, 'sem itens');
  await insertCupons(stack.linx, [lines]);
  await stack.cupomReaches('000001', 3);

  const original = await (await rests(run)).describe();
  for (const point of await resetPoints(run)) {
    await rests(await reset(stack.client, original, point));
    expect(stack.protheus.postsOf('000001')).toBe(0);
  }
  await stack.cupomReaches('000001', 3);
  await run.signal('release');
  await stack.cupomReaches('000001', 2);
});

test('a Reset at the last event of an old rejected run does not show a delivered cupom as rejected', async () => {
  answer({ kind: 'reject', message: 'Produto 6104101 bloqueado' });
  await stack.sell({ doc: '000002' });
  const run = stack.run(await stack.cupomReaches('000002', { cause: 'rejected' }));
  await until(async () => (await statusOf(run)) === 'FAILED');
  const [rejected, points] = [await run.describe(), await resetPoints(run)];
  answer(undefined);
  await stack.wosk('queue', 'retry', '01SD0001', '2');
  await stack.cupomReaches('000002', 2);
  await showsDelivered(run);

  await reset(stack.client, rejected, points.at(-1));
  await showsDelivered(run);
  expect(stack.protheus.postsOf('000002')).toBe(2);
});

test('after Terminate, a verdict that comes before the restart shows in the newest run', async () => {
  answer({ kind: 'callback', when: 'held' });
  await stack.sell({ doc: '000003' });
  const run = await rests(stack.run(await stack.cupomReaches('000003', 5)));
  await whilePaused(['recheck/ProtheusCupomFiscal'], async () => {
    await run.terminate();
    await stack.protheus.releaseCallbacks();
    await stack.cupomReaches('000003', 2);
  });
  await showsDelivered(run);
  expect(stack.protheus.postsOf('000003')).toBe(1);
});

test('a cycle whose flag LINX refused fails, and says so in words that name nobody', async () => {
  const refusal = 'Cliente 52998224725 Zuleica bloqueado';
  const trigger = {
    sqlite: `CREATE TRIGGER NO_FLAG BEFORE UPDATE ON ${TABLE.header} BEGIN SELECT RAISE(ABORT, '${refusal}'); END`,
    mssql: `EXEC('CREATE TRIGGER NO_FLAG ON ${TABLE.header} AFTER UPDATE AS BEGIN RAISERROR(''${refusal}'', 16, 1) ROLLBACK TRANSACTION END')`,
  };
  await sql.raw(trigger[stack.linx.dialect.name]).execute(stack.linx.db);
  await stack.sell({ doc: '000004' });
  await stack.cupomReaches('000004', 2);

  const query = `WorkflowType = 'captureCycle' AND WoskService = 'ProtheusCupomFiscal' AND ExecutionStatus = 'Failed'`;
  const { workflowId } = await until(
    async () => (await stack.client.workflow.list({ query })[Symbol.asyncIterator]().next()).value,
    20_000,
  );
  let failure = await stack.client.workflow
    .getHandle(workflowId)
    .result()
    .catch((error) => error);
  while (failure.cause) failure = failure.cause;
  expect(failure.message).toMatch(/flag|CAPTURADO|marca/i);
  expect(failure.message).not.toMatch(/52998224725|Zuleica/);
  await sql`DROP TRIGGER NO_FLAG`.execute(stack.linx.db);
});

test('a service that was removed leaves no live Schedule, and one that another worker runs keeps its own', async () => {
  const live = async (service) => {
    const ids = ['capture', 'report', 'reconcile', 'purge'].map((job) => `${job}/${service}`);
    const states = await Promise.all(
      ids.map((id) =>
        schedule(id)
          .describe()
          .catch(() => undefined),
      ),
    );
    return ids.filter((_, i) => states[i] && !states[i].state.paused);
  };
  for (const id of await live('LojaCliente')) {
    const { spec, action } = await schedule(id).describe();
    const scheduleId = id.replace('LojaCliente', 'LojaVendedor');
    const { type, workflowType, taskQueue } = action;
    const args = [{ service: 'LojaVendedor' }];
    await stack.client.schedule.create({
      scheduleId,
      spec,
      action: { type, workflowType, taskQueue, workflowId: scheduleId, args },
    });
  }
  expect(await live('LojaVendedor')).toHaveLength(4);

  await stack.startWorker(['--services', 'LojaCliente', '--roles', 'capture']);
  await stack.startWorker(['--roles', 'capture']);
  await until(async () => expect(await live('LojaVendedor')).toEqual([]) ?? true, 20_000);
  expect(await live('LojaCfopCaracteristica')).toHaveLength(4);
});

test('a run that was not told of its verdict, as a stalled worker stored it, comes to agree with the ledger', async () => {
  await stack.sell({ doc: '000900', cliente: '900' });
  const item = await stack.cupomReaches('000900', 3);
  const run = await rests(stack.run(item));
  await stack.ledger.db.updateTable('wosk_queue').set({ situacao: 2 }).where('token', '=', item.token).execute();
  await showsDelivered(run);
});

test('a run that was not told of a claim, as a stalled worker made it and died, sees the claim expire', async () => {
  await stack.sell({ doc: '000901', cliente: '901' });
  const item = await stack.cupomReaches('000901', 3);
  await rests(stack.run(item));
  const claim = { situacao: 1, blocker_type: null, attempt: 'orphan', expires_at: item.data };
  await stack.ledger.db.updateTable('wosk_queue').set(claim).where('token', '=', item.token).execute();
  await until(async () => (await stack.item('01SD0001-000901')).cause === 'outcome unknown', 20_000);
  expect(stack.protheus.postsOf('000901')).toBe(0);
});
