import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeReport } from '../../activities/jobs/report/file';
import { SERVICES } from '../../activities/services';
import { protheusCupomFiscal } from '../../activities/services/protheus-cupom-fiscal';
import { metricsRoute } from '../../workers/http/metrics';
import { painel } from '../../workers/http/painel/routes';
import { createHttpServer } from '../../workers/http/server';
import { ago, HOUR, seedItems } from '../report/seed';
import { freshContext } from '../support/context';
import { seedDiscrepancy, seedHealthy } from './seed';

const pedidos = {
  ...protheusCupomFiscal,
  ...{ name: 'ProtheusPedido', resource: 'pedido', noun: { one: 'pedido', many: 'pedidos' } },
  ...{ sale: undefined, reportColumns: () => ({}) },
};

test('the records of a second Protheus service show beside the cupons, and in no state are they called cupons', async () => {
  const context = await freshContext({ OPERATOR_TOKEN: 'secret' }, [...SERVICES, pedidos]);
  const plugins = [metricsRoute(context), painel({ ...context, allServices: context.services }, 'default', () => {})];
  const [app, folder] = await Promise.all([
    createHttpServer({ ...context, plugins }),
    mkdtemp(join(tmpdir(), 'wosk-')),
  ]);
  const get = async (url) => (await app.inject({ url, headers: { authorization: 'Bearer secret' } })).body;
  const mainOf = async (url) => /<main.*/s.exec(await get(url))[0];
  try {
    await seedHealthy(context);
    const old = { data: ago(2 * HOUR), data_adicionado: ago(2 * HOUR) };
    const states = [
      ...[2, 0, 1, 3, 5].map((situacao) => ({ situacao, cause: null, ...old })),
      ...['rejected', 'invalid', 'incomplete', 'unreachable', 'outcome unknown'].map((cause) => ({ cause })),
    ].map((state, n) => ({ parts: ['01', `${n}`], row: { itens: [] }, ...state }));
    const items = await seedItems(context, pedidos.name, states);
    await seedDiscrepancy(context, items[0]);

    const overview = await mainOf('/painel');
    expect(overview).toMatch(/1 pedido há muito tempo.*<h2>ProtheusCupomFiscal<.*Em dia.*<h2>ProtheusPedido</s);
    expect(await get('/metrics')).toMatch(
      /healthy{service="ProtheusCupomFiscal"} 1\n.*healthy{service="ProtheusPedido"} 0/,
    );
    await writeReport(context, [pedidos], join(folder, 'report.txt'));
    const pages = await Promise.all(items.map(({ token }) => mainOf(`/painel/item/${token}`)));
    for (const text of [overview, await readFile(join(folder, 'report.txt'), 'utf8'), ...pages]) {
      expect(text).toContain('ProtheusPedido');
      expect(text).not.toMatch(/\bcupo[mn]/i);
    }
  } finally {
    await Promise.all([app.close().then(context.drop), rm(folder, { recursive: true })]);
  }
});
