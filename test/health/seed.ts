import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { storeFindings } from '../../activities/ledger/discrepancies';
import { updateMonitor } from '../../activities/ledger/monitor';
import { writeSignOfLife } from '../../activities/ledger/signs-of-life';
import { timestamp } from '../../activities/platform/time';
import { ROLES } from '../../workers/setup/roles';

/** Writes what a running worker would: by default one with every role and service. */
export const seedWorker = ({ ledger, services }, sign = {}) =>
  writeSignOfLife(ledger.db, {
    id: 'a',
    roles: ROLES,
    services: services.map(({ name }) => name),
    reachesTemporal: true,
    pausedCaptures: [],
    canAlert: true,
    validUntil: timestamp(Date.now() + 3_600_000),
    ...sign,
  });

/** A site where all is well: a worker runs, and each service has just been captured. */
export async function seedHealthy(context) {
  await seedWorker(context);
  for (const { name } of context.services) await updateMonitor(context.ledger, name, { finished_at: timestamp() });
}

export const seedDiscrepancy = ({ ledger }, { acao, token }, kind = 'not in Protheus', detail = 'Não está na view.') =>
  storeFindings(ledger.db, acao, kind, new Map([[token, { detail, digest: kind }]]));

/** Stands for a chat's webhook and a heartbeat monitor. */
export async function startReceiver() {
  const seen = { alerts: [], heartbeats: 0, status: 200 };
  const server = createServer(async (request, reply) => {
    const body = await text(request);
    if (seen.status === 200 && request.url === '/hook') seen.alerts.push(JSON.parse(body).text);
    if (seen.status === 200 && request.url === '/ping') seen.heartbeats++;
    reply.writeHead(seen.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const env = { ALERT_WEBHOOK_URL: `${origin}/hook`, HEARTBEAT_URL: `${origin}/ping` };
  return Object.assign(seen, { env, close: () => new Promise((resolve) => server.close(resolve)) });
}
