/** What each baseline is built from: the product's own capture, mappers and ledger, one record at a time. */
import { Agent } from 'node:http';
import axios from 'axios';
import pLimit from 'p-limit';
import { v7 as uuid } from 'uuid';
import { runCycle } from '../../../activities/capture/cycle';
import { appendAttempts, attemptRow } from '../../../activities/ledger/history';
import { getItem, updateItem, verdictColumns } from '../../../activities/ledger/items';
import { judgeIlli } from '../../../activities/illi/reply';
import { Linx } from '../../../activities/linx/linx';
import { judgeReply } from '../../../activities/protheus/reply';
import { SERVICES } from '../../../activities/services';
import { serviceNamed } from '../../../activities/services/service';
import { timestamp } from '../../../activities/platform/time';
import { loadSettings } from '../../../workers/setup/configuration';
import { openContext } from '../../../workers/setup/context';
import { createLog } from '../../../workers/setup/log';
import { instrument } from '../round-trips.cjs';

export async function openSteps() {
  instrument(Linx);
  const settings = loadSettings(process.env, SERVICES);
  const context = await openContext(settings, SERVICES, { log: createLog('silent', 2) });
  const { ledger, linx } = context;
  const http = axios.create({
    httpAgent: new Agent({ keepAlive: true }),
    maxRedirects: 0,
    proxy: false,
    responseType: 'text',
  });
  const caps = { illi: pLimit(settings.ILLI_CONCURRENCY), protheus: pLimit(settings.PROTHEUS_CONCURRENCY) };
  const auth = { username: settings.PROTHEUS_USER, password: settings.PROTHEUS_PASSWORD };
  const found = async (view, match) =>
    (
      await linx.rows(
        linx.db
          .selectFrom(view)
          .selectAll()
          .where((eb) => eb.and(match)),
      )
    ).length > 0;

  const steps = {
    async markSending(token) {
      const { conteudo } = await getItem(ledger.db, token);
      await updateItem(ledger.db, { token }, { situacao: 1, data: timestamp() });
      return conteudo;
    },

    async checkCliente(content) {
      const { LQ_CLIENTE: CLIENTE, LQ_LOJA: LOJA } = JSON.parse(content).header;
      if (CLIENTE && !(await found(settings.VIEW_CLIENTE_INTEGRADO, { CLIENTE, LOJA }))) throw new Error('no cliente');
    },

    async checkOrigins(content) {
      for (const { D1_NFORI: DOC, D1_SERIORI: SERIE } of JSON.parse(content).trocas.flatMap(({ itens }) => itens)) {
        if (!(await found(settings.VIEW_CUPOM_INTEGRADO, { DOC, SERIE }))) throw new Error('no origin');
      }
    },

    async post(name, content) {
      const { map, destination, resource } = serviceNamed(SERVICES, name);
      const { body } = map(content) as { body: Record<string, string> };
      const started = Date.now();
      const { status, data: text } = await caps[destination](() =>
        destination === 'illi'
          ? http.post(settings.ILLI_URL + resource, body)
          : http.post(`${settings.PROTHEUS_URL}/${resource}`, body, {
              auth,
              headers: { tenantId: `01,${body.LQ_FILIAL}` },
            }),
      );
      const reply = { kind: 'reply', status, text, contentType: '' } as const;
      const verdict =
        destination === 'illi'
          ? judgeIlli(reply, String)
          : judgeReply(reply, { doc: body.LQ_DOC, filial: body.LQ_FILIAL, subjects: [] }, settings.PROTHEUS_CONTRACT);
      return { verdict, status, reply: text, startedAt: timestamp(started), durationMs: Date.now() - started, body };
    },

    record: (token, sent) =>
      ledger.transaction(async (tx) => {
        const bodies = { request: sent.body ? JSON.stringify(sent.body) : null, reply: sent.reply };
        await appendAttempts(tx, [attemptRow(token, 'post', { ...sent, attempt: uuid() }, bodies)]);
        const last = { retorno: sent.reply, tempo: sent.durationMs, data: timestamp(), due_at: null };
        await updateItem(tx, { token }, { ...verdictColumns(sent.verdict), ...last });
      }),
  };

  async function deliver(name, token) {
    const content = await steps.markSending(token);
    if (serviceNamed(SERVICES, name).destination === 'protheus') {
      await steps.checkCliente(content);
      await steps.checkOrigins(content);
    }
    await steps.record(token, await steps.post(name, content));
  }

  /** A capture cycle that hands each page's new tokens to `onPage`. */
  function capture(name, onPage, limit = settings.CAPTURE_LIMIT) {
    const service = serviceNamed(SERVICES, name);
    const enqueue = async (...args: Parameters<typeof service.enqueue>) => {
      const results = await service.enqueue(...args);
      await onPage(results.filter(({ outcome }) => outcome === 'enqueued').map(({ token }) => token));
      return results;
    };
    const paged = { ...settings, of: () => ({ ...settings.of(name), CAPTURE_LIMIT: limit, CAPTURE_PAGES: Infinity }) };
    return runCycle(
      { ...context, settings: paged },
      { ...service, enqueue },
      { onEnqueued() {}, signal: new AbortController().signal },
    );
  }

  return { context, steps, deliver, capture };
}
