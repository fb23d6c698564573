import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';

export const SECURITY: Record<string, string[]>[] = [{ bearer: [] }, { basic: [] }];

/** Runs in the browser, which would answer a 401 with its own login prompt, and keep the page waiting for it. */
function requestInterceptor(request: Record<string, unknown>): Record<string, unknown> {
  if (request.method === 'POST') request.credentials = 'omit';
  return request;
}

/** Serves `/docs` and `/docs/json`, which describe the routes under `/rest` that are registered after this. */
export async function serveDocs(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'wosk', version: '1', description: 'The routes that the PDV and Protheus call.' },
      components: {
        securitySchemes: {
          bearer: { type: 'http', scheme: 'bearer' },
          basic: { type: 'http', scheme: 'basic', description: 'Any user, with the token as the password.' },
        },
      },
    },
    transform: (route) =>
      route.url.startsWith('/rest/') ? jsonSchemaTransform(route) : { url: route.url, schema: { hide: true } },
  });
  await app.register(swaggerUi, { routePrefix: '/docs', theme: { title: 'wosk' }, uiConfig: { requestInterceptor } });
}
