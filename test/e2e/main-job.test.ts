import { sampleCfop, sampleCliente, sampleCupom } from '../../sandbox/linx/samples';
import {
  insertCfops,
  insertClientes,
  insertCupons,
  markClienteIntegrado,
  markCupomIntegrado,
} from '../../sandbox/linx/store';
import { startStack } from '../support/stack';

let stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

test('a cliente and a CFOP rule reach ILLI', async () => {
  const cliente = sampleCliente(1);
  await insertClientes(stack.linx, [cliente]);
  await insertCfops(stack.linx, [sampleCfop(100)]);
  await stack.reaches(cliente.CODIGO_CLIENTE, 2);
  await stack.reaches('100-1-0', 2);
  expect([stack.illi.clientes.size, stack.illi.cfops.size]).toEqual([1, 1]);
});

test('a cupom is posted once, by local activities, in at most 16 events', async () => {
  await insertCupons(stack.linx, [sampleCupom({ doc: '000001' })]);
  const run = stack.run(await stack.reaches('01SD0001-000001', 2));
  await run.result();
  const { events } = await run.fetchHistory();
  expect(events.filter((event) => event.activityTaskScheduledEventAttributes)).toEqual([]);
  expect(events.length).toBeLessThanOrEqual(16);
  expect(stack.protheus.postsOf('000001')).toBe(1);
});

test('a troca waits for its origin, which waits for its cliente and then for a callback', async () => {
  stack.protheus.script(({ key }) => (key?.includes('000002') ? { kind: 'callback', when: 'held' } : undefined));
  const origin = sampleCupom({ doc: '000002', cliente: '52998224725' });
  await insertCupons(stack.linx, [origin, sampleCupom({ doc: '000003', troca: { origins: [{ doc: '000002' }] } })]);
  await stack.reaches('01SD0001-000002', { situacao: 3, blocker_type: 'cliente' });
  await stack.reaches('01SD0001-000003', { situacao: 3, blocker_key: '01SD0001-000002-001' });

  await markClienteIntegrado(stack.linx, '52998224725');
  const waiting = await stack.reaches('01SD0001-000002', 5);
  expect(stack.protheus.postsOf('000003')).toBe(0);

  stack.protheus.releaseCallbacks();
  await stack.reaches('01SD0001-000003', 2);
  await stack.run(waiting).result();
});

test('a delivered row that was set back to pending is settled, though its run has completed', async () => {
  const { token } = await stack.item('01SD0001-000001');
  await markCupomIntegrado(stack.linx, { doc: '000001' });
  await stack.ledger.db
    .updateTable('wosk_queue')
    .set({ situacao: 0, due_at: null })
    .where('token', '=', token)
    .execute();
  await stack.reaches('01SD0001-000001', { situacao: 2, mensagem: 'Cupom encontrado no Protheus' });
  expect(stack.protheus.postsOf('000001')).toBe(1);
});

test('SIGTERM ends the worker with status 0', async () => {
  expect(await stack.workers[0].stop()).toMatchObject({ status: 0, stderr: '' });
});
