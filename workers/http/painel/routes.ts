import type { FastifyInstance, FastifyPluginAsync, FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Context } from '../../setup/context';
import { safeMessage } from '../../../activities/platform/errors';
import { listItems, type Listed } from '../../operations/filter';
import { itemStory } from '../../operations/item-story';
import { lastDay } from '../../operations/last-day';
import { planRetry, retry, type Target } from '../../operations/retry';
import { LONGEST_SEARCH, searchItems } from '../../operations/search';
import { serviceStatus } from '../../../activities/health/status';
import { lastReconciliation } from '../../../activities/jobs/reconcile/result';
import { Refusal } from '../../../activities/platform/refusal';
import { release, wakeUp } from '../../../activities/services/protheus-cupom-fiscal/delivery/transitions';
import { timestamp } from '../../../activities/platform/time';
import { FINAL_CAUSES, OPEN_CAUSES, Situacao } from '../../../workflows/contract';
import { requireToken } from '../auth';
import { confirmReleasePage, confirmRetryPage, listPage, retriedPage } from './actions';
import { actorOf, formProof, HEADERS, isOwnPost } from './guard';
import { itemPage } from './item';
import { framed, itemLink, notice, ROOT, type Page } from './layout';
import { overviewPage } from './overview';
import { STYLE } from './style';

const LIMIT = 100;
const NOT_RELEASED = {
  'not held': 'Só um cupom suspenso ou incompleto pode ser liberado.',
  'no items': 'Este cupom não tem nenhum item, e um cupom sem itens nunca é enviado.',
};

class UnknownItem extends Error {}

const send = (reply: FastifyReply, page: Page) => reply.type('text/html; charset=utf-8').send(String(framed(page)));

function failure(error: unknown): [status: number, Page] {
  if (error instanceof Refusal) {
    return [401, notice('Acesso restrito', 'Entre com o seu nome e, como senha, o token de operador.')];
  }
  if (error instanceof UnknownItem) return [404, notice('Item não encontrado', 'Nenhum item tem este token.')];
  if (error instanceof z.ZodError || ((error as { statusCode?: number }).statusCode ?? 500) < 500) {
    return [400, notice('Pedido inválido', 'O endereço ou o formulário está incompleto ou foi alterado.')];
  }
  const text =
    'O LINX ou o banco da integração não respondeu. Nada se perdeu: tente de novo e, se persistir, avise a TI.';
  return [503, notice('Não foi possível concluir', text)];
}

/** `/painel`. `wake` has a service's deliveries take up what a button made due. */
export function painel(context: Context, namespace: string, wake: (service: string) => void): FastifyPluginAsync {
  const { ledger, services, settings, log } = context;
  const secret = settings.OPERATOR_TOKEN ?? '';
  const proof = formProof(secret);

  const byToken = z.object({ token: z.guid() });
  const byState = z.object({
    service: z.enum(services.map(({ name }) => name)),
    situacao: z.coerce.number().pipe(z.enum(Situacao)),
    cause: z.enum([...OPEN_CAUSES, ...FINAL_CAUSES]).optional(),
    group: z.hex().length(8).optional(),
  });
  const errorsOf = byState.extend({ situacao: z.coerce.number().pipe(z.literal(Situacao.error)) });
  // `until` keeps a retry to the items that its confirmation counted.
  const retried = z.union([byToken, errorsOf.extend({ until: z.string().regex(/^[\d-]{10} [\d:.]{12}$/) })]);

  async function itemOf(input: unknown): Promise<Listed> {
    const [item] = (await searchItems(ledger, byToken.parse(input).token, { limit: 1 })).items;
    if (!item) throw new UnknownItem();
    return item;
  }
  const targetOf = async (fields: z.infer<typeof retried>): Promise<Target> =>
    'token' in fields ? { item: await itemOf(fields) } : { filter: { ...fields, situacoes: [fields.situacao] } };

  function pages(app: FastifyInstance): void {
    app.get('/estilo.css', (_request, reply) => reply.type('text/css; charset=utf-8').send(STYLE));
    app.get('/', async (_request, reply) => {
      const views = services.map(async (service) => {
        const [status, hours, reconciliation] = await Promise.all([
          serviceStatus(context, service),
          lastDay(ledger.db, service.name),
          lastReconciliation(ledger.db, service.name),
        ]);
        return { status, hours, reconciliation };
      });
      return send(reply, overviewPage(await Promise.all(views), settings));
    });
    app.get('/busca', async ({ query }, reply) => {
      const { q } = z.object({ q: z.string().trim().max(LONGEST_SEARCH).default('') }).parse(query);
      if (!q) return reply.redirect(ROOT, 303);
      return send(reply, listPage(await searchItems(ledger, q, { limit: LIMIT, related: true }), q));
    });
    app.get('/itens', async ({ query }, reply) => {
      const { situacao, ...filter } = byState.parse(query);
      return send(reply, listPage(await listItems(context, { ...filter, situacoes: [situacao] }, LIMIT)));
    });
    app.get('/item/:token', async ({ params }, reply) =>
      send(reply, itemPage(await itemStory(context, (await itemOf(params)).token, namespace))),
    );
  }

  function buttons(app: FastifyInstance): void {
    app.get('/reenvio', async ({ query }, reply) => {
      const fields = retried.parse({ ...(query as object), until: timestamp() });
      return send(reply, confirmRetryPage(await planRetry(context, await targetOf(fields)), { ...fields, proof }));
    });
    app.post('/reenvio', async (request, reply) => {
      const target = await targetOf(retried.parse(request.body));
      const result = await retry(context, target, { actor: actorOf(request, secret) });
      for (const service of result.services) wake(service);
      if ('item' in target && result.enqueued) return reply.redirect(itemLink(target.item), 303);
      return send(reply, retriedPage(result));
    });
    app.get('/liberacao', async ({ query }, reply) => {
      const item = await itemOf(query);
      return send(reply, confirmReleasePage(item, { token: item.token, proof }));
    });
    app.post('/liberacao', async (request, reply) => {
      const item = await itemOf(request.body);
      const outcome = await release(context, item.token, actorOf(request, secret), wakeUp());
      if (outcome !== 'released') {
        return send(reply.code(409), notice('O cupom não foi liberado', NOT_RELEASED[outcome]));
      }
      wake(item.acao);
      return reply.redirect(itemLink(item), 303);
    });
  }

  function guarded(app: FastifyInstance, _options: unknown, done: () => void): void {
    app.addHook('onRequest', (_request, reply, next) => (void reply.headers(HEADERS), next()));
    app.addHook('onRequest', requireToken(settings.OPERATOR_TOKEN));
    app.removeAllContentTypeParsers();
    app.addContentTypeParser(
      'application/x-www-form-urlencoded',
      { parseAs: 'string', bodyLimit: 4096 },
      (_, body, next) => next(null, Object.fromEntries(new URLSearchParams(String(body)))),
    );
    app.addHook('preHandler', (request, reply, next) => {
      if (request.method !== 'POST' || isOwnPost(request, proof)) return next();
      send(reply.code(403), notice('Pedido recusado', 'Este pedido não veio do painel. Abra-o e tente de novo.'));
    });
    app.setErrorHandler((error, request, reply) => {
      const [status, page] = failure(error);
      if (status >= 500) log.error({ route: request.routeOptions.url, error: safeMessage(error) }, 'request failed');
      return send(reply.code(status), page);
    });
    pages(app);
    buttons(app);
    done();
  }

  return async (app) => void (await app.register(guarded, { prefix: ROOT }));
}
