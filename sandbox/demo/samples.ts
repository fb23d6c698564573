/** The demo's stories. Each acts as the shops and Protheus would, and checks what the product then did. */
import { setTimeout as sleep } from 'node:timers/promises';
import { WoskError } from '../../activities/platform/errors';
import type { Item } from '../../activities/ledger/tables';
import { Situacao } from '../../workflows/contract';
import { clienteCode, sampleCupom, type CupomOptions } from '../linx/samples';
import { insertCupons, markClienteIntegrado, markCupomIntegrado } from '../linx/store';
import type { Script } from '../simulator';
import { SAMPLE_CFOPS, SAMPLE_CLIENTES } from './stock';
import type { World } from './world';

export const DOC = {
  plain: '000117',
  callback: '000118',
  lateCliente: '000119',
  origin: '000120',
  duplicate: '000121',
  rejected: '000122',
  troca: '000123',
  stuck: '000124',
};
const DEADLINE_MS = 120_000;

export interface Sample {
  name: string;
  /** Says what happened, or throws what went wrong. */
  run(world: World): Promise<string>;
}

/** Protheus's part in the stories. It refuses one cupom once, so that an operator's retry gets it through. */
export function protheusScript({ protheus }: World): Script {
  return ({ body }) => {
    const doc = String(body?.LQ_DOC);
    if (doc === DOC.callback) return { kind: 'callback', when: 'held' };
    if (doc === DOC.duplicate) return { kind: 'reject', message: `Cupom ${doc} já cadastrado` };
    if (doc === DOC.rejected && protheus.postsOf(doc) === 1) {
      const cliente = `${String(body?.LQ_CLIENTE)} ${String(body?.LQ_NOMCLI)}`;
      return { kind: 'reject', message: `Cliente ${cliente} bloqueado para vendas` };
    }
    return doc.endsWith('5') ? { kind: 'callback', delayMs: 5000 } : undefined;
  };
}

async function until({ signal }: World, what: string, holds: () => Promise<unknown>): Promise<void> {
  for (const deadline = Date.now() + DEADLINE_MS; !(await holds()); await sleep(100)) {
    signal.throwIfAborted();
    if (Date.now() > deadline) throw new WoskError(`${what} did not come about in ${DEADLINE_MS / 1000} s`);
  }
}

/** Waits for the cupom's row to reach this state, and checks how many POSTs it has taken by then. */
async function reaches(world: World, doc: string, posts: number, state: Partial<Item>): Promise<void> {
  const rows = world.ledger.db.selectFrom('wosk_queue').select('token');
  const query = rows.where((eb) => eb.and({ document: doc, ...state }));
  await until(world, `cupom ${doc} with ${JSON.stringify(state)}`, () => query.executeTakeFirst());
  const posted = world.protheus.postsOf(doc);
  if (posted !== posts) throw new WoskError(`cupom ${doc} was posted ${posted} times, not ${posts}`);
}

async function reachIlli(world: World, acao: string, count: number, received: ReadonlyMap<string, unknown>) {
  const query = world.ledger.db.selectFrom('wosk_queue').select('chave').where('acao', '=', acao);
  await until(world, `the delivery of ${acao}`, async () => {
    const delivered = await query.where('situacao', '=', Situacao.success).execute();
    return delivered.filter(({ chave }) => received.has(chave)).length >= count;
  });
}

export const sell = ({ linx }: World, options: CupomOptions) => insertCupons(linx, [sampleCupom(options)]);
const delivered = (world: World, doc: string) => reaches(world, doc, 1, { situacao: Situacao.success });

export const SAMPLES: Sample[] = [
  {
    name: 'clientes',
    async run(world) {
      await reachIlli(world, 'LojaCliente', SAMPLE_CLIENTES, world.illi.clientes);
      return `${SAMPLE_CLIENTES} reached ILLI`;
    },
  },
  {
    name: 'CFOP rules',
    async run(world) {
      await reachIlli(world, 'LojaCfopCaracteristica', SAMPLE_CFOPS, world.illi.cfops);
      return `${SAMPLE_CFOPS} reached ILLI`;
    },
  },
  {
    name: 'plain sale',
    async run(world) {
      await sell(world, { doc: DOC.plain, cliente: clienteCode(1), items: 3, parcelas: 2 });
      await delivered(world, DOC.plain);
      return `cupom ${DOC.plain} reached Protheus`;
    },
  },
  {
    name: 'callback',
    async run(world) {
      await sell(world, { doc: DOC.callback });
      await reaches(world, DOC.callback, 1, { situacao: Situacao.awaitingCallback });
      void world.protheus.releaseCallbacks();
      await delivered(world, DOC.callback);
      return `cupom ${DOC.callback} waited until Protheus called back`;
    },
  },
  {
    name: 'late cliente',
    async run(world) {
      const cliente = clienteCode(SAMPLE_CLIENTES + 1);
      await sell(world, { doc: DOC.lateCliente, cliente });
      await reaches(world, DOC.lateCliente, 0, { situacao: Situacao.suspended, blocker_type: 'cliente' });
      await markClienteIntegrado(world.linx, cliente);
      await delivered(world, DOC.lateCliente);
      return `cupom ${DOC.lateCliente} waited until Protheus had its customer`;
    },
  },
  {
    name: 'troca',
    async run(world) {
      await sell(world, { doc: DOC.troca, cliente: clienteCode(2), troca: { origins: [{ doc: DOC.origin }] } });
      await reaches(world, DOC.troca, 0, { situacao: Situacao.suspended, blocker_type: 'cupom' });
      await sell(world, { doc: DOC.origin, cliente: clienteCode(2) });
      await delivered(world, DOC.origin);
      await delivered(world, DOC.troca);
      return `cupom ${DOC.troca} waited for its origin, ${DOC.origin}`;
    },
  },
  {
    name: 'duplicate',
    async run(world) {
      await sell(world, { doc: DOC.duplicate });
      await delivered(world, DOC.duplicate);
      await markCupomIntegrado(world.linx, { doc: DOC.duplicate });
      return `cupom ${DOC.duplicate} was "já cadastrado", which counts as delivered`;
    },
  },
  {
    name: 'rejection',
    async run(world) {
      await sell(world, { doc: DOC.rejected, cliente: clienteCode(3) });
      await reaches(world, DOC.rejected, 1, { situacao: Situacao.error, cause: 'rejected' });
      return `cupom ${DOC.rejected} was refused, as planned, and waits for an operator`;
    },
  },
];

/** It never settles by itself, so only a demo that keeps running has it. */
export const STUCK: Sample = {
  name: 'no cliente',
  async run(world) {
    await sell(world, { doc: DOC.stuck, cliente: clienteCode(SAMPLE_CLIENTES + 2) });
    await reaches(world, DOC.stuck, 0, { situacao: Situacao.suspended });
    return `cupom ${DOC.stuck} is suspended, as Protheus lacks its customer`;
  },
};
