import { loadSettings } from '../../workers/setup/configuration';
import { schedulesOf } from '../../workers/setup/schedules';
import { SERVICES } from '../../activities/services';
import { startStack } from '../support/stack';
import { until } from '../support/until';

test('by default the Schedules start at most 120 runs an hour', () => {
  const settings = loadSettings({}, SERVICES);
  const specs = SERVICES.flatMap((service) => schedulesOf(service, settings)).map(({ spec }) => spec);
  const runs = specs.map(({ intervals }) => (intervals ? 3_600_000 / Number(intervals[0].every) : 1));
  expect(runs.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(120);
});

describe('a worker', () => {
  let stack;
  beforeAll(async () => void (stack = await startStack({ env: { CAPTURE_INTERVAL: '200ms' } })));
  afterAll(() => stack.stop());

  const cycles = async () =>
    (await stack.client.schedule.getHandle('capture/ProtheusCupomFiscal').describe()).info.numActionsTaken;
  const lastCapture = async () => {
    const monitor = stack.ledger.db.selectFrom('wosk_monitor').selectAll().where('acao', '=', 'ProtheusCupomFiscal');
    return (await monitor.executeTakeFirst())?.finished_at;
  };
  async function captures(count) {
    const seen = new Set();
    await until(async () => seen.add(await lastCapture()).size > count);
  }

  test('looks at an idle LINX without a workflow, and runs one for a sale', async () => {
    await captures(8);
    const before = await cycles();
    await captures(8);
    expect(await cycles()).toBe(before);
    await stack.sell({ doc: '000001' });
    await stack.cupomReaches('000001', 2);
    expect(await cycles()).toBeGreaterThan(before);
  });

  test('starts no run for a backlog behind a pause', async () => {
    await stack.wosk('pause', 'protheus');
    await stack.sell({ doc: '000002' });
    const item = await stack.cupomReaches('000002', 0);
    await captures(8);
    await expect(stack.run(item).describe()).rejects.toThrow('not found');
    await stack.wosk('resume', 'protheus');
    await stack.cupomReaches('000002', 2);
  });
});
