/** What an operator waits for: commands, with their process's start, and the panel's pages. All in seconds. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { clienteCode } from '../../sandbox/linx/samples';
import { phpSampleCupom, writePhpHistory } from '../../sandbox/php-queue-samples';
import { fillLedger } from './big-ledger';
import { CLIENTE, CUPOM, OLD, percentile, range } from './rig';
import { request, seconds } from './timing';

/** The median of three, on a ledger of `rows` items of which one in twenty is an error. */
export async function lookUps({ wosk, url, context, startWorker }, rows) {
  await fillLedger(context.ledger, rows, { errors: rows / 20 });
  await startWorker({}, ['--roles', 'http']);
  const { token } = await context.ledger.db.selectFrom('wosk_queue').select('token').limit(1).executeTakeFirst();
  const page = (path) => () => request(url + path, 'bench-operator');
  const runs = {
    status: () => wosk('status'),
    queueShow: () => wosk('queue', 'show', '01SD0001', '124'),
    overview: page('/painel'),
    search: page('/painel/busca?q=nobody'),
    item: page(`/painel/item/${token}`),
    allItems: page('/painel/itens'),
    errors: page('/painel/itens?situacao=4'),
    errorsAsCsv: page('/painel/itens.csv?situacao=4'),
    retryForm: page('/painel/reenvio?situacao=4&cause=rejected'),
    oneBranch: page('/painel/itens?filial=01SD0007'),
    discrepancies: page('/painel/itens?situacao=divergentes'),
  };
  const medians = {};
  for (const [name, run] of Object.entries(runs)) {
    medians[name] = percentile([await seconds(run), await seconds(run), await seconds(run)], 0.5);
  }
  return medians;
}

/** On `count` clientes that ILLI rejected. */
export async function commands(rig, count) {
  const { wosk, folder, context } = rig;
  await rig.insert(CLIENTE, count, OLD);
  const keys = join(folder, 'keys.txt');
  await writeFile(keys, range(1, count).map(clienteCode).join('\n'));
  const rejectAll = () =>
    context.ledger.db
      .updateTable('wosk_queue')
      .set({ situacao: 4, cause: 'rejected', mensagem: 'CEP inválido', due_at: null })
      .execute();
  const captureKeys = await seconds(() => wosk('capture', CLIENTE, '--file', keys));
  await rejectAll();
  const report = await seconds(() => wosk('report', CLIENTE, '--out', join(folder, 'report.html')));
  const reconcile = await seconds(() => wosk('reconcile', CLIENTE));
  const retry = await seconds(() => wosk('queue', 'retry', '--service', CLIENTE, '--cause', 'rejected'));
  return { captureKeys, report, reconcile, retry, startUp: await seconds(() => rig.startWorker()) };
}

/** On a PHP queue of `count` cupons, all of which Protheus has. */
export async function cutOver({ wosk, folder, context }, count) {
  const from = `sqlite:${join(folder, 'php.db')}`;
  const cupons = range(1, count).map((n) => phpSampleCupom(n, { items: 1 + (n % 5) }));
  const history = { cupons: cupons.map((captured) => ({ captured })), inProtheus: { clientes: [], cupons } };
  await writePhpHistory(context.linx, from, history);
  return {
    compare: await seconds(() => wosk('compare', CUPOM, '--from', from)),
    takeover: await seconds(() => wosk('takeover', '--from', from)),
    takeoverApplied: await seconds(() => wosk('takeover', '--from', from, '--apply')),
  };
}
