import type { CallbackPlan, Reply } from './behaviours';
import { cupomParts } from './linx/sample-values';
import { ProtheusAuth, UNAUTHORIZED, type AuthOptions } from './protheus-auth';
import { Callbacks, type Callback, type CallbackTarget } from './protheus-callbacks';
import { cupomSchema, type Cupom } from './protheus-contract';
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
  /** Answers every cupom with a `ZB_ID` and calls back. A script can do so for some cupons only. */
  callback?: boolean | CallbackPlan;
  callbackTo?: CallbackTarget;
  /** Runs once for each cupom that is kept, before the reply. */
  onAccept?: (cupom: Cupom) => unknown;
}

export interface Protheus extends Simulator {
  user: string;
  password: string;
  /** The cupons that Protheus has, each once. */
  accepted: Accepted<Cupom>[];
  /** How many POSTs arrived for each `filial-doc-serie`, whatever became of them. */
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

const CUPOM_PATH = '/rest/cupom';
const TOKEN_PATH = '/rest/api/oauth2/v1/token';

const routeOf = ({ path }: LoggedRequest) => path.split('?')[0];
const failure = (status: number, message: string): Reply => ({ status, body: { code: status, message } });
const refusal = (message: string): Reply => ({
  status: 200,
  body: { Mensagem: 'ERRO', 'Mensagem Detalhada': message },
});

function problemOf({ body, headers }: LoggedRequest): string | undefined {
  if (!headers['content-type']?.startsWith('application/json')) return 'O corpo deve ser JSON';
  const { error } = cupomSchema.safeParse(body);
  if (error) return problemsOf(error);
  const filial = (body as Cupom).LQ_FILIAL;
  const tenant = `${filial.slice(0, 2)},${filial}`;
  return headers.tenantid === tenant ? undefined : `tenantId deve ser ${tenant}`;
}

/** A stand-in for Protheus, which checks each cupom against the specification and keeps it once. */
export async function startProtheus(options: ProtheusOptions = {}): Promise<Protheus> {
  const record = options.record ?? true;
  const usualPlan = options.callback === true ? {} : options.callback || undefined;
  const auth = new ProtheusAuth(options);
  const callbacks = new Callbacks(options.callbackTo, record);
  const accepted: Protheus['accepted'] = [];
  const kept = new Set<string>();
  const posts = new Map<string, number>();
  let tokenRequests = 0;

  async function take(key: string, cupom: Cupom, plan?: CallbackPlan): Promise<Reply> {
    if (kept.has(key)) return refusal(`Cupom ${cupom.LQ_DOC} já cadastrado`);
    if (plan?.reject === undefined) {
      kept.add(key);
      const order = ++simulator.stats.accepted;
      if (record) accepted.push({ order, at: Date.now(), key, body: cupom });
      await options.onAccept?.(cupom);
    }
    if (!plan) return { status: 200, body: { Mensagem: 'OK', 'Mensagem Detalhada': 'Cupom incluído com sucesso' } };
    const ZB_ID = await callbacks.schedule(key, cupom.LQ_FILIAL, plan);
    return { status: 200, body: { Mensagem: 'OK', ZB_FILIAL: cupom.LQ_FILIAL, ZB_ID, ZB_DATRET: '' } };
  }

  const simulator = await startSimulator(options, {
    refusal,
    receive(request) {
      const { method, body } = request;
      if (routeOf(request) === TOKEN_PATH) tokenRequests++;
      if (method !== 'POST' || routeOf(request) !== CUPOM_PATH || !body) return undefined;
      const key = [body.LQ_FILIAL, body.LQ_DOC, body.LQ_SERIE].join('-');
      posts.set(key, (posts.get(key) ?? 0) + 1);
      return key;
    },
    process(request, plan = usualPlan): Reply | Promise<Reply> {
      const route = routeOf(request);
      if (route === TOKEN_PATH) return auth.grant(request);
      if (!auth.allows(request)) return UNAUTHORIZED;
      if (route !== CUPOM_PATH) return failure(404, 'Not Found');
      if (request.method !== 'POST') return failure(405, 'Method Not Allowed');
      const problem = problemOf(request);
      return problem ? refusal(problem) : take(request.key ?? '', request.body as Cupom, plan);
    },
  });

  return {
    ...simulator,
    url: `${simulator.url}/rest`,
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
