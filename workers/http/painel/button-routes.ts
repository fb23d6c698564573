/** Reenviar and Liberar: a page that asks, a post that acts, and a page that tells. */
import { createHash } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { readPress, runOnce } from '../../../activities/ledger/button-presses';
import { timestamp } from '../../../activities/platform/time';
import { release, type Release } from '../../../activities/protheus/release';
import { Situacao } from '../../../workflows/contract';
import { itemRows } from '../../operations/item-rows';
import { planRetry, retry, type RetryResult, type Target } from '../../operations/retry';
import { confirmReleasePage, confirmRetryPage, MOST_NAMED, retriedPage, retryingPage } from './actions';
import { itemLink, link, notice, send } from './layout';
import { filterOf, listQuerySchema } from './list-query';
import { itemOf, type Panel } from './panel';

const NOT_RELEASED = {
  'not blocked': 'Só um item suspenso ou incompleto pode ser liberado.',
  'no items': 'Este registro não tem nenhum item, e nada é enviado sem itens.',
};

/** When the confirmation was shown. It tells one press of a button from the next. */
const until = z.string().regex(/^[\d-]{10} [\d:.]{12}$/);
const byToken = z.object({ token: z.guid(), until });

/** The same for each post of one confirmation. */
const pressId = (button: string, fields: object): string =>
  createHash('sha256')
    .update(JSON.stringify([button, fields]))
    .digest('hex');

export function retryRoutes(app: FastifyInstance, { context, proof, actorOf, wake }: Panel): void {
  const { db } = context.ledger;
  const byFilter = listQuerySchema(context.services).extend({
    situacao: z.coerce.number().pipe(z.literal(Situacao.error)),
    until,
  });
  const fieldsSchema = z.union([byToken, byFilter]);
  // `until` also keeps a retry to the items that its confirmation counted.
  const targetOf = async (fields: z.infer<typeof fieldsSchema>): Promise<Target> =>
    'token' in fields
      ? { item: await itemOf(context, fields) }
      : { filter: { ...filterOf(fields), until: fields.until } };

  app.get('/reenvio', async ({ query }, reply) => {
    const fields = fieldsSchema.parse({ ...(query as object), until: timestamp() });
    const plan = await planRetry(context, await targetOf(fields));
    return send(reply, confirmRetryPage(plan, await itemRows(context, plan.sample), { ...fields, proof }));
  });

  app.post('/reenvio', async (request, reply) => {
    const fields = fieldsSchema.parse(request.body);
    const [target, id] = [await targetOf(fields), pressId('reenvio', fields)];
    await runOnce(db, id, async (): Promise<RetryResult> => {
      const result = await retry(context, target, { actor: actorOf(request) });
      wake();
      return { ...result, exceptions: result.exceptions.slice(0, MOST_NAMED) };
    });
    const refused = (await readPress<RetryResult>(db, id))?.outcome?.enqueued === 0;
    return reply.redirect('item' in target && !refused ? itemLink(target.item) : link(`reenvio/${id}`), 303);
  });

  app.get('/reenvio/:id', async ({ params }, reply) => {
    const press = await readPress<RetryResult>(db, z.object({ id: z.hex().length(64) }).parse(params).id);
    if (press) return send(reply, press.outcome ? retriedPage(press.outcome) : retryingPage());
    const text = 'Este reenvio foi interrompido, ou é antigo. A visão geral mostra o que ainda está com erro.';
    return send(reply.code(404), notice('Resultado indisponível', text));
  });
}

export function releaseRoutes(app: FastifyInstance, { context, proof, actorOf, wake }: Panel): void {
  const { db } = context.ledger;

  app.get('/liberacao', async ({ query }, reply) => {
    const item = await itemOf(context, query);
    const fields = { token: item.token, until: timestamp(), proof };
    return send(reply, confirmReleasePage(await itemRows(context, [item]), fields));
  });

  app.post('/liberacao', async (request, reply) => {
    const fields = byToken.parse(request.body);
    const [item, id] = [await itemOf(context, fields), pressId('liberacao', fields)];
    await runOnce(db, id, () => release(context, item.token, actorOf(request)));
    const outcome = (await readPress<Release>(db, id))?.outcome ?? 'released';
    if (outcome !== 'released') return send(reply.code(409), notice('O item não foi liberado', NOT_RELEASED[outcome]));
    wake();
    return reply.redirect(itemLink(item), 303);
  });
}
