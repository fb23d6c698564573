import type { CallbackPlan, Reply } from './behaviours';
import { cupomParts } from './linx/sample-values';
import { ProtheusAuth, UNAUTHORIZED, type AuthOptions } from './protheus-auth';
import { Callbacks, type Callback, type CallbackTarget } from './protheus-callbacks';
import { cupomSchema, type Cupom } from './protheus-contract';
import { byPath, missingKeyField, recordKey, type JsonObject, type Resource } from './resources';
import {
  problemsOf,
  startSimulator,
  type Accepted,
  type LoggedRequest,
  type Simulator,
  type SimulatorOptions,
} from './simulator';

export type { Cupom };

export interface ProtheusOptions extends SimulatorOptions, AuthOptions {
  /** Answers every record with a `ZB_ID` and calls back. A script can do so for some only. */
  callback?: boolean | CallbackPlan;
  callbackTo?: CallbackTarget;
  /** Runs once for each cupom that is kept, before the reply. */
  onAccept?: (cupom: Cupom) => unknown;
  /** More resources, by their path under `/rest`. The cupom's keeps its own checks. */
  resources?: Record<string, Resource>;
}

export interface Protheus extends Simulator {
  user: string;
  password: string;
  /** The records that Protheus has, each once. */
  accepted: (Accepted<JsonObject> & { resource: string })[];
  /** How many POSTs arrived for each key, whatever became of them. A cupom's key is `filial-doc-serie`. */
  posts: Map<string, number>;
  /** The same for one cupom. The parts default as those of `sampleCupom` do. */
  postsOf: (doc: string, parts?: { filial?: string; serie?: string }) => number;
  callbacks: Callback[];
  callbackTo: (target: CallbackTarget) => void;
  /** Sends the held callbacks, all or some, and resolves once they are acknowledged. */
  releaseCallbacks: (chosen?: (callback: Callback) => boolean) => Promise<void>;
  tokenRequests: () => number;
  revokeTokens: () => void;
}

const BASE = '/rest';
const CUPOM_RESOURCE = 'cupom';
const TOKEN_PATH = `${BASE}/api/oauth2/v1/token`;

const routeOf = ({ path }: LoggedRequest) => path.split('?')[0] ?? '';
const failure = (status: number, message: string): Reply => ({ status, body: { code: status, message } });
const refusal = (message: string): Reply => ({
  status: 200,
  body: { Mensagem: 'ERRO', 'Mensagem Detalhada': message },
});

/** A resource, with how Protheus checks its records and words its answers. */
interface Endpoint extends Resource {
  name: string;
  problem: (request: LoggedRequest) => string | undefined;
  included: string;
  duplicate: (body: JsonObject) => string;
}

function cupomEndpoint({ onAccept }: ProtheusOptions): Endpoint {
  return {
    name: CUPOM_RESOURCE,
    key: ['LQ_FILIAL', 'LQ_DOC', 'LQ_SERIE'],
    onAccept: (body) => onAccept?.(body as Cupom),
    problem({ body, headers }) {
      const { error } = cupomSchema.safeParse(body);
      if (error) return problemsOf(error);
      const filial = (body as Cupom).LQ_FILIAL;
      const tenant = `${filial.slice(0, 2)},${filial}`;
      return headers.tenantid === tenant ? undefined : `tenantId deve ser ${tenant}`;
    },
    included: 'Cupom incluído com sucesso',
    duplicate: (body) => `Cupom ${(body as Cupom).LQ_DOC} já cadastrado`,
  };
}

function addedEndpoint(resource: Resource & { name: string }): Endpoint {
  return {
    ...resource,
    problem: ({ body }) => missingKeyField(resource, body),
    included: 'Registro incluído com sucesso',
    duplicate: () => 'Registro já cadastrado',
  };
}

/** The branch is the second part of `tenantId`. Without that header Protheus uses the one that it was started in. */
const branchOf = ({ headers }: LoggedRequest) => String(headers.tenantid ?? '').split(',')[1] ?? '01';

/** A stand-in for Protheus, which checks each cupom against the specification and keeps each record once. */
export async function startProtheus(options: ProtheusOptions = {}): Promise<Protheus> {
  const record = options.record ?? true;
  const usualPlan = options.callback === true ? {} : options.callback || undefined;
  const auth = new ProtheusAuth(options);
  const callbacks = new Callbacks(options.callbackTo, record);
  const endpoints = new Map([...byPath(BASE, options.resources)].map(([path, added]) => [path, addedEndpoint(added)]));
  endpoints.set(`${BASE}/${CUPOM_RESOURCE}`, cupomEndpoint(options));
  const accepted: Protheus['accepted'] = [];
  const kept = new Set<string>();
  const posts = new Map<string, number>();
  let tokenRequests = 0;

  async function take(endpoint: Endpoint, request: LoggedRequest, plan?: CallbackPlan): Promise<Reply> {
    const { key = '', body = {} } = request;
    const identity = `${endpoint.name} ${key}`;
    if (kept.has(identity)) return refusal(endpoint.duplicate(body));
    if (plan?.reject === undefined) {
      kept.add(identity);
      const order = ++simulator.stats.accepted;
      if (record) accepted.push({ order, at: Date.now(), resource: endpoint.name, key, body });
      await endpoint.onAccept?.(body);
    }
    if (!plan) return { status: 200, body: { Mensagem: 'OK', 'Mensagem Detalhada': endpoint.included } };
    const ZB_FILIAL = branchOf(request);
    const ZB_ID = await callbacks.schedule(key, ZB_FILIAL, plan);
    return { status: 200, body: { Mensagem: 'OK', ZB_FILIAL, ZB_ID, ZB_DATRET: '' } };
  }

  const simulator = await startSimulator(options, {
    refusal,
    receive(request) {
      const { method, body } = request;
      if (routeOf(request) === TOKEN_PATH) tokenRequests++;
      const endpoint = endpoints.get(routeOf(request));
      if (method !== 'POST' || !endpoint || !body) return undefined;
      const key = recordKey(endpoint, body);
      posts.set(key, (posts.get(key) ?? 0) + 1);
      return key;
    },
    process(request, plan = usualPlan): Reply | Promise<Reply> {
      const route = routeOf(request);
      if (route === TOKEN_PATH) return auth.grant(request);
      if (!auth.allows(request)) return UNAUTHORIZED;
      const endpoint = endpoints.get(route);
      if (!endpoint) return failure(404, 'Not Found');
      if (request.method !== 'POST') return failure(405, 'Method Not Allowed');
      if (!request.headers['content-type']?.startsWith('application/json')) return refusal('O corpo deve ser JSON');
      const problem = endpoint.problem(request);
      return problem ? refusal(problem) : take(endpoint, request, plan);
    },
  });

  return {
    ...simulator,
    url: `${simulator.url}${BASE}`,
    user: auth.user,
    password: auth.password,
    accepted,
    posts,
    postsOf(doc, parts) {
      const { filial, serie } = cupomParts({ ...parts, doc });
      return posts.get(`${filial}-${doc}-${serie}`) ?? 0;
    },
    callbacks: callbacks.all,
    callbackTo: (target) => void (callbacks.target = target),
    releaseCallbacks: (chosen) => callbacks.release(chosen),
    tokenRequests: () => tokenRequests,
    revokeTokens: () => auth.revoke(),
    close() {
      callbacks.close();
      return simulator.close();
    },
  };
}
