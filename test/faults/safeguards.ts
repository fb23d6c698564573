/** `--without` undoes one safeguard from outside and leaves the good path working, so only a fault can show the loss. */
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen, LOOPBACK } from '../../sandbox/ports';
import { CALLBACK_TOKEN, type World } from './world';

interface Safeguard {
  /** Those that it is there for. */
  faults: string[];
  settings?: Record<string, string>;
  remove?: (world: World) => unknown;
}

/** Does `work` again and again, for as long as the world lasts. */
function keepDoing(world: World, work: () => Promise<unknown>) {
  const timer = setInterval(() => work().catch(() => undefined), 100);
  world.defer(() => clearInterval(timer));
}

/** Acknowledges and drops each callback whose id no reply has brought yet. */
async function dropEarlyCallbacks({ ledger, protheus, callbackUrl, defer }: World) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const { ZB_FILIAL, ZB_ID } = JSON.parse(body);
    const posts = ledger.db
      .selectFrom('wosk_attempt')
      .select('id')
      .where('zb_filial', '=', ZB_FILIAL)
      .where('zb_id', '=', ZB_ID);
    const headers = { 'content-type': 'application/json', authorization: request.headers.authorization };
    const pass = () =>
      fetch(callbackUrl, { method: 'POST', headers, body }).then(
        ({ status }) => status,
        () => 503,
      );
    response.writeHead((await posts.executeTakeFirst()) ? await pass() : 200).end();
  });
  protheus.callbackTo({ url: `http://${LOOPBACK}:${await listen(server)}`, token: CALLBACK_TOKEN });
  defer(() => server.close());
}

const queue = ({ ledger }: World) => ledger.db.updateTable('wosk_queue').where('document', 'is not', null);

export const SAFEGUARDS: Record<string, Safeguard> = {
  /** A claim dies with its worker. */
  claim: {
    faults: ['kill-before-record'],
    remove: (world) =>
      world.afterDeath.push(() =>
        queue(world)
          .set((eb) => ({ situacao: 0, attempt: null, expires_at: null, due_at: eb.ref('data') }))
          .where('situacao', '=', 1)
          .execute(),
      ),
  },
  /** Capture never looks behind its cursor. */
  overlap: { faults: ['late-commit'], settings: { CAPTURE_OVERLAP: '1ms' } },
  'callback-store': { faults: ['callback-early'], remove: dropEarlyCallbacks },
  /** Any JSON that the simulator or a stranger sends counts as a success. */
  evidence: {
    faults: ['reply-of-a-stranger'],
    settings: {
      PROTHEUS_CONTRACT: JSON.stringify({
        reply: { success: { Mensagem: 'OK', status: '*', message: '*', id: '*', hasNext: '*' } },
      }),
    },
  },
  /** A reply with no verdict counts as a refusal, which a plain retry posts again. */
  'unknown-outcome': {
    faults: ['retried-after-crash'],
    remove: (world) =>
      keepDoing(world, () => queue(world).set({ cause: 'rejected' }).where('cause', '=', 'outcome unknown').execute()),
  },
  /** Each hold is forgotten at once. */
  hold: {
    faults: ['gateway-keeps-timing-out'],
    remove: (world) =>
      keepDoing(world, () => world.ledger.db.deleteFrom('wosk_state').where('name', 'like', 'hold%').execute()),
  },
  discrepancies: {
    faults: ['changed-after-delivery'],
    remove: (world) => keepDoing(world, () => world.ledger.db.deleteFrom('wosk_discrepancy').execute()),
  },
  /** Temporal's data goes with the ledger's, so nothing knows that the ledger is behind. */
  'restore-check': {
    faults: ['ledger-restored'],
    remove: (world) => world.afterRestore.push(() => world.temporal.restart(true)),
  },
};
