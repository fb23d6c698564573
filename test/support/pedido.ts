/** The second Protheus service, exactly as the guide to adding a service shows it. */
import { readFileSync } from 'node:fs';
import { appendFile, cp, mkdir, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { transformSync } from '@swc/core';
import { sql } from 'kysely';

const ROOT = join(__dirname, '../..');
const TABLES = [
  'WOSK_PEDIDO (C5_FILIAL char(8), C5_NUM char(6), C5_CLIENTE varchar(14), CAPTURADO_ISNAPP int)',
  'WOSK_PEDIDO_ITEM (C6_FILIAL char(8), C6_NUM char(6), C6_PRODUTO varchar(15), C6_QTDVEN varchar(9))',
  'WOSK_PEDIDO_INTEGRADO (FILIAL char(8), NUM char(6))',
];

/** For the `resources` of `startProtheus`. */
export const PEDIDO_RESOURCE = { pedido: { key: ['C5_FILIAL', 'C5_NUM'] } };

export const pedidoDefinition = () =>
  /```ts\n(import \{ defineProtheusService[^]*?)```/.exec(
    readFileSync(join(ROOT, 'docs/adding-a-service.md'), 'utf8'),
  )[1];

/** A copy of the build, with the definition as one more file and one registration. */
export async function buildWithPedido() {
  const folder = await mkdtemp(join(tmpdir(), 'wosk-pedido-'));
  await cp(join(ROOT, 'dist'), join(folder, 'dist'), { recursive: true });
  for (const name of ['node_modules', 'package.json']) await symlink(join(ROOT, name), join(folder, name));
  const services = join(folder, 'dist/activities/services');
  await mkdir(join(services, 'protheus-pedido'));
  const { code } = transformSync(pedidoDefinition(), {
    jsc: { parser: { syntax: 'typescript' } },
    module: { type: 'commonjs' },
  });
  await writeFile(join(services, 'protheus-pedido/index.js'), code);
  await appendFile(join(services, 'index.js'), `\nexports.SERVICES.push(require('./protheus-pedido').protheusPedido);`);
  const remove = () => rm(folder, { recursive: true, force: true });
  return { folder, command: join(folder, 'dist/workers/cli/main.js'), remove };
}

export async function createPedidoTables(linx) {
  for (const table of TABLES) await sql.raw(`CREATE TABLE ${table}`).execute(linx.db);
}

export function insertPedido(linx, num: string, { filial = '01SD0001', cliente = '' } = {}) {
  return linx.transaction(async (tx) => {
    await sql`INSERT INTO WOSK_PEDIDO_ITEM VALUES (${filial}, ${num}, 'CAMISA', '2')`.execute(tx);
    await sql`INSERT INTO WOSK_PEDIDO VALUES (${filial}, ${num}, ${cliente}, 0)`.execute(tx);
  });
}
