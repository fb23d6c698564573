import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { callbackRoute } from './callback';
import { clienteRoute } from './cliente';
import type { HttpDeps } from './deps';
import { serveDocs } from './openapi';
import { dropClient, errorBody, sendError } from './replies';

/** The panel's page for a wrong address. */
const NOT_FOUND_PAGE = '/painel/nao-encontrada';

/** The server with all its routes, not yet listening. */
export async function createHttpServer(deps: HttpDeps): Promise<FastifyInstance> {
  const { log, inbound = true, plugins = [], requestTimeout = 15_000 } = deps;
  const wantsPage = ({ method, url, headers }: FastifyRequest) =>
    inbound && method === 'GET' && url !== NOT_FOUND_PAGE && !!headers.accept?.includes('text/html');
  // Fastify is given no logger, as its own lines quote URLs and error messages.
  const app = Fastify({
    requestTimeout,
    http: { requestTimeout, headersTimeout: requestTimeout, connectionsCheckingInterval: 1000 },
    return503OnClosing: false,
    clientErrorHandler: dropClient,
    frameworkErrors(error, request, reply: FastifyReply) {
      if (wantsPage(request)) reply.redirect(NOT_FOUND_PAGE);
      else sendError(error, reply, log);
    },
  });
  app.setErrorHandler((error, _request, reply) => sendError(error, reply, log));
  app.addHook('onRequest', (request, reply, done) => {
    // Answered here, as a not-found handler runs only after the body is read.
    if (!request.is404) done();
    else if (wantsPage(request)) reply.redirect(NOT_FOUND_PAGE);
    else reply.code(404).send(errorBody('Rota não encontrada'));
  });
  app.addHook('onResponse', ({ method, routeOptions }, { statusCode: status, elapsedTime }, done) => {
    const route = routeOptions.url;
    const level = route?.startsWith('/rest/') ? 'info' : 'debug';
    log[level]({ method, route, status, ms: Math.round(elapsedTime) }, 'request');
    done();
  });
  drainOnClose(app, 2 * requestTimeout);

  if (inbound) await serveDocs(app);
  app.get('/healthz', (_request, reply) =>
    deps.ready() ? reply.send({ Mensagem: 'OK' }) : reply.code(503).send(errorBody('O serviço não está pronto')),
  );
  if (inbound) {
    await app.register(clienteRoute, deps);
    await app.register(callbackRoute, deps);
  }
  for (const plugin of plugins) await app.register(plugin);
  return app;
}

/** A closing Node server waits for kept-alive connections, and no longer times slow clients out. */
function drainOnClose(app: FastifyInstance, grace: number): void {
  let closing = false;
  app.addHook('preClose', (done) => {
    closing = true;
    const deadline = setTimeout(() => app.server.closeAllConnections(), grace).unref();
    app.server.once('close', () => clearTimeout(deadline));
    done();
  });
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (closing) reply.header('connection', 'close');
    done();
  });
}
