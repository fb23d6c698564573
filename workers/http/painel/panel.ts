import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { itemsWith } from '../../../activities/ledger/items';
import { LISTED, type Listed } from '../../operations/filter';
import type { Context } from '../../setup/context';

/** What each group of the panel's routes is given. */
export interface Panel {
  context: Context;
  /** Each form that posts must carry it, in a field named `proof`. */
  proof: string;
  /** Who the audit says pressed a button. */
  actorOf: (request: FastifyRequest) => string;
  /** Has this worker's deliveries take up at once what a button made due. */
  wake: () => void;
}

export class UnknownItem extends Error {}

/** The item that the `token` of an address or a form names. */
export async function itemOf({ ledger }: Pick<Context, 'ledger'>, input: unknown): Promise<Listed> {
  const { token } = z.object({ token: z.guid() }).parse(input);
  const [item] = await itemsWith(ledger.db, 'token', [token.toLowerCase()], LISTED);
  if (!item) throw new UnknownItem();
  return item;
}
