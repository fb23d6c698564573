/** The procedure of docs/cut-over.md, at a site with its own replies and callbacks, and the specification's three views. */
import { sql } from 'kysely';
import { clienteCode } from '../../sandbox/linx/samples';
import { TABLE } from '../../sandbox/linx/store';
import { phpSampleCupom, writePhpHistory } from '../../sandbox/php-queue-samples';
import { freshPhpDatabase } from '../cut-over/php-site';
import { startStack } from '../support/stack';
import { until } from '../support/until';
import { runWosk } from '../support/wosk';

const NO_VIEWS = {
  VIEW_CUPOM_TROCA: 'none',
  VIEW_CUPOM_TROCA_ITEM: 'none',
  VIEW_CLIENTE_INTEGRADO: 'none',
  VIEW_CUPOM_INTEGRADO: 'none',
};
const CALLBACK_LAYOUT = {
  filial: 'evento.empresa',
  id: 'evento.referencia',
  success: { 'evento.resultado': 'CONCLUIDO' },
  refusal: { 'evento.resultado': 'FALHOU' },
};

const reply = (estado, doc, motivo = '') => ({ lote: { estado, loja: '01SD0001', protocolo: `P${+doc}00`, motivo } });
const doc = (n) => String(n).padStart(6, '0');
const sample = (n, situacao, retorno, options = {}) => ({
  captured: phpSampleCupom(n, options),
  queue: { situacao, retorno },
});

const PHP_HISTORY = [
  sample(1, 2, reply('GRAVADO', 1)),
  sample(2, 2, reply('GRAVADO', 2), { cliente: clienteCode(2) }),
  // PHP delivered it and failed to flag it, so capture meets it too.
  sample(3, 2, reply('GRAVADO', 3), { header: { CAPTURADO_ISNAPP: 0 } }),
  sample(4, 5, reply('NA_FILA', 4)),
  sample(5, 5, reply('NA_FILA', 5)),
  sample(6, 1, null),
  sample(7, 4, { Mensagem: 'ERRO', 'Mensagem Detalhada': 'JSON: NÃO HOUVE RESPOSTA' }),
  sample(8, 4, reply('NEGADO', 8, 'TES 501 bloqueada')),
  sample(9, 3, null, { cliente: clienteCode(9) }),
];

let stack, php;
beforeAll(async () => {
  [stack, php] = await Promise.all([startStack({ env: NO_VIEWS, worker: false }), freshPhpDatabase()]);
  await writePhpHistory(stack.linx, php.url, { cupons: PHP_HISTORY });
  for (const view of ['trocas', 'trocaItens', 'clienteIntegrado', 'cupomIntegrado']) {
    await sql`DROP TABLE ${sql.table(TABLE[view])}`.execute(stack.linx.db);
  }
  stack.protheus.script(({ method, body }) =>
    method === 'POST' ? { kind: 'raw', body: reply('NA_FILA', body.LQ_DOC), commit: true } : undefined,
  );
});
afterAll(() => Promise.all([stack?.stop(), php?.drop()]));

async function callBack(n) {
  const { status } = await fetch(`${stack.url}/rest/callback_protheus`, {
    method: 'POST',
    headers: { authorization: `Bearer ${stack.env.CALLBACK_TOKEN}`, 'content-type': 'application/json' },
    body: JSON.stringify({ evento: { empresa: '01SD0001', referencia: `P${n}00`, resultado: 'CONCLUIDO' } }),
  });
  expect(status).toBe(200);
}

test('compare, set the contract, import, start: no cupom is posted twice', async () => {
  const site = { ...stack.env };
  const wosk = (...args) => runWosk(args, site);
  const compare = () => wosk('compare', 'ProtheusCupomFiscal', '--from', php.url, '--json');

  const first = await compare();
  const { questions, suggestedContract } = JSON.parse(first.stdout);
  expect([first.status, questions.replies.disagreeing, questions.bodies.agreeing]).toEqual([2, 6, 9]);

  site.PROTHEUS_CONTRACT = JSON.stringify({ ...suggestedContract, callback: CALLBACK_LAYOUT });
  expect(await compare()).toMatchObject({ status: 0 });

  expect(await wosk('start-date', '2026-03-01')).toMatchObject({ status: 0 });
  expect(await wosk('pause', 'protheus')).toMatchObject({ status: 0 });
  await stack.startWorker([], { PROTHEUS_CONTRACT: site.PROTHEUS_CONTRACT });
  await callBack(4);
  await stack.cupomReaches(doc(3), 0);

  const flagged = await wosk('takeover', '--since', '2026-03-01', '--apply');
  expect(flagged).toMatchObject({ status: 1, stderr: expect.stringContaining('VIEW_CUPOM_INTEGRADO is none') });
  const takeover = async (...args) => (await wosk('takeover', '--from', php.url, ...args)).stdout;
  expect(await takeover()).toContain('Add --apply to import 9 cupons');
  expect(await takeover('--apply')).toContain('Imported 9 cupons');
  expect(await wosk('resume', 'protheus')).toMatchObject({ status: 0 });

  await stack.sell({ doc: doc(10) });
  for (const n of [5, 8, 9, 10]) {
    await stack.cupomReaches(doc(n), 5);
    await callBack(n);
  }
  for (const n of [1, 2, 3, 4, 5, 8, 9, 10]) await stack.cupomReaches(doc(n), 2);

  expect(await takeover('--apply')).toContain('Imported 0 cupons');
  await wosk('reconcile', 'ProtheusCupomFiscal');
  for (const n of [6, 7]) await stack.cupomReaches(doc(n), { situacao: 4, cause: 'outcome unknown' });
  // Only those two still have a run, so nothing is on its way.
  const running = "WorkflowType = 'cupomDelivery' AND ExecutionStatus = 'Running'";
  await until(async () => (await stack.client.workflow.count(running)).count === 2);
  const posts = [...stack.protheus.posts].map(([key, count]) => `${key} ${count}`).sort();
  expect(posts).toEqual([8, 9, 10].map((n) => `01SD0001-${doc(n)}-001 1`));
});
