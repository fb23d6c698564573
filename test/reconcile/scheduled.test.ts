import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons, markCupomIntegrado } from '../../sandbox/linx/store';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { FLAGGED } from './world';

let stack;
beforeAll(async () => void (stack = await startStack()));
afterAll(() => stack.stop());

test('the daily Schedule lists a flagged cupom that nobody has, and its history holds counts only', async () => {
  await insertCupons(
    stack.linx,
    ['000001', '000002'].map((doc) => sampleCupom({ doc, header: FLAGGED })),
  );
  await markCupomIntegrado(stack.linx, { doc: '000002' });
  const schedule = stack.client.schedule.getHandle('reconcile/ProtheusCupomFiscal');
  const { info } = await schedule.describe();
  expect(info.nextActionTimes[0].toLocaleTimeString('pt-BR', { timeZone: 'America/Sao_Paulo' })).toBe('04:30:00');

  await schedule.trigger();
  const { action } = await until(async () => (await schedule.describe()).info.recentActions[0]);
  const result = await stack.client.workflow.getHandle(action.workflow.workflowId).result();
  expect(result).toEqual({ missed: 0, reread: 0, changed: 0, settled: 0, lacking: 0, differing: 0, flagged: 1 });
  expect(await stack.item('01SD0001-000001')).toBeUndefined();
});
