import { updateItem } from '../../activities/ledger/items';
import { sampleCupom } from '../../sandbox/linx/samples';
import { insertCupons } from '../../sandbox/linx/store';
import { freshContext } from '../support/context';
import { runWosk } from '../support/wosk';
import { itemNamed, REJECTED, seedCupons } from './seed';

const SUSPENDED = { situacao: 3, blocker_type: 'cliente' };
const INCOMPLETE = { situacao: 4, cause: 'incomplete', blocker_type: 'linhas' };
let context;
beforeAll(async () => {
  context = await freshContext();
  await insertCupons(context.linx, [{ header: sampleCupom({ doc: '000005' }).header }]);
  await seedCupons(context, [
    { doc: '000001', state: SUSPENDED },
    { doc: '000002', state: INCOMPLETE },
    { doc: '000003', state: REJECTED },
    { doc: '000004', filial: '01SD0002', state: SUSPENDED },
  ]);
  await updateItem(context.ledger.db, await itemNamed(context, '5'), INCOMPLETE);
});
afterAll(() => context.drop());

const release = (...args) => runWosk(['queue', 'release', ...args], context.env);
async function released() {
  const query = context.ledger.db.selectFrom('wosk_queue').select('document').where('released', '=', 1);
  return (await query.orderBy('document').execute()).map(({ document }) => document);
}

test('a dry run, a wrong count and a missing filter release nothing', async () => {
  const [plan, one, miscounted, unfiltered] = await Promise.all([
    release('--all', '--dry-run', '--json'),
    release('01SD0001', '1', '--dry-run'),
    release('--all', '--expect', '2'),
    release(),
  ]);
  expect(JSON.parse(plan.stdout)).toMatchObject({ count: 3, empty: 1 });
  expect([one.status, miscounted.status, unfiltered.status, await released()]).toEqual([0, 1, 1, []]);
});

test('a filter releases what waits in its branch, but no refusal and no cupom without items', async () => {
  const { stdout } = await release('--branch', '01SD0001', '--expect', '2');
  expect(stdout).toMatch(/Released 2 items.*1 record without a single item/s);
  expect(await released()).toEqual(['000001', '000002']);
});
