import type { FastifyPluginAsync } from 'fastify';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Context } from '../setup/context';
import { safeMessage } from '../../activities/platform/errors';
import { serviceStatus, SITUACAO_NAMES, type ServiceStatus } from '../../activities/health/status';
import { findTroubles } from '../../activities/health/health';
import { affects, TROUBLE_KINDS, type Trouble } from '../../activities/health/trouble';
import { lastMailed } from '../../activities/ledger/mailed';
import { epochOf } from '../../activities/platform/time';
import { FINAL_CAUSES, OPEN_CAUSES, Situacao } from '../../workflows/contract';

/** However many scrape, the ledger is read at most once in this time. */
export const CACHE_MS = 5000;
/** Under Prometheus's default timeout, so that a hung ledger does not take the other metrics with it. */
const LEDGER_DEADLINE_MS = 8000;

type Reading = ServiceStatus & { troubles: Trouble[]; reportFailed: boolean };
type Sample = [labels: Record<string, string | number>, value: number];

/** The ledger's own outage has `wosk_ledger_up`. */
const KINDS_SEEN_IN_LEDGER = TROUBLE_KINDS.filter((kind) => kind !== 'ledger down');

const secondsSince = (time?: string): number => (time ? Math.max(0, Date.now() - epochOf(time)) / 1000 : 0);

/** Every series is present even at zero, so that an alert on it ends. No label comes from a record. */
const GAUGES: Record<string, { help: string; by?: string; samples(reading: Reading): Sample[] }> = {
  wosk_healthy: {
    help: '1 while all is well with the service, as "wosk status --check" judges it.',
    samples: ({ troubles }) => [[{}, Number(!troubles.length)]],
  },
  wosk_trouble: {
    help: '1 for each kind of trouble that affects the service.',
    by: 'kind',
    samples: ({ troubles }) =>
      KINDS_SEEN_IN_LEDGER.map((kind) => [{ kind }, Number(troubles.some((trouble) => trouble.kind === kind))]),
  },
  wosk_discrepancies: {
    help: 'Discrepancies of posted records that nobody has dismissed.',
    samples: ({ discrepancies }) => [[{}, discrepancies.count]],
  },
  wosk_items: {
    help: 'Items in the ledger, by situação: 0 pending, 1 sending, 2 success, 3 suspended, 4 error, 5 awaiting callback.',
    by: 'situacao',
    samples: ({ counts }) => SITUACAO_NAMES.map((name) => [{ situacao: Situacao[name] }, counts[name]]),
  },
  wosk_errors: {
    help: 'Items in situação 4, by cause.',
    by: 'cause',
    samples: ({ errors }) =>
      [...OPEN_CAUSES, ...FINAL_CAUSES].map((cause) => [
        { cause },
        errors.find((group) => group.cause === cause)?.count ?? 0,
      ]),
  },
  wosk_oldest_age_seconds: {
    help: 'How long the oldest item of each undelivered situação has been in it.',
    by: 'situacao',
    samples: ({ since }) =>
      SITUACAO_NAMES.filter((name) => name !== 'success').map((name) => [
        { situacao: Situacao[name] },
        secondsSince(since[name]),
      ]),
  },
  wosk_lag_seconds: {
    help: 'How long the oldest pending item has waited for its turn.',
    samples: ({ lagMs }) => [[{}, lagMs / 1000]],
  },
  wosk_paused: {
    help: "1 while the service's destination is paused.",
    samples: ({ paused }) => [[{}, Number(paused)]],
  },
  wosk_last_capture_timestamp_seconds: {
    help: 'When a capture cycle last ran to its end. 0 if none has.',
    samples: ({ capture }) => [[{}, capture.finishedAt ? epochOf(capture.finishedAt) / 1000 : 0]],
  },
  wosk_follow_ups_pending: {
    help: "The site's statements that have yet to succeed for delivered records.",
    samples: ({ followUps }) => [[{}, followUps]],
  },
  wosk_report_failed: {
    help: 'Whether the last try to mail the failure report missed any recipient.',
    samples: ({ reportFailed }) => [[{}, Number(reportFailed)]],
  },
};

/** Serves `/metrics`: the ledger's state, and the requests that this process has made. */
export function metricsRoute(context: Context): FastifyPluginAsync {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  timeDeliveries(context, registry);
  const refresh = ledgerGauges(context, registry);
  return (app) => {
    app.get('/metrics', { schema: { hide: true } }, async (_request, reply) => {
      await refresh();
      return reply.type(registry.contentType).send(await registry.metrics());
    });
    return Promise.resolve();
  };
}

function timeDeliveries({ events, services }: Context, registry: Registry): void {
  const histogram = new Histogram({
    name: 'wosk_delivery_duration_seconds',
    help: "How long this process's requests to a destination took, by the situação that each gave.",
    labelNames: ['service', 'situacao'],
    buckets: [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120],
    registers: [registry],
  });
  for (const { name: service } of services) {
    for (const situacao of [Situacao.success, Situacao.error]) histogram.zero({ service, situacao });
  }
  events.on('attempt', ({ service, situacao, durationMs }) =>
    histogram.observe({ service, situacao }, durationMs / 1000),
  );
}

/** Gives the function that brings the gauges up to date. Scrapes share one read, even one that hangs. */
function ledgerGauges(context: Context, registry: Registry): () => Promise<void> {
  const registers = [registry];
  const up = new Gauge({ name: 'wosk_ledger_up', help: 'Whether the ledger answered for this scrape.', registers });
  const gauges = Object.entries(GAUGES).map(([name, definition]) => {
    const { help, by } = definition;
    return { definition, gauge: new Gauge({ name, help, labelNames: by ? ['service', by] : ['service'], registers }) };
  });

  function show(readings: Reading[] | undefined): void {
    up.set(readings ? 1 : 0);
    for (const { definition, gauge } of gauges) {
      gauge.reset();
      for (const reading of readings ?? []) {
        for (const [labels, value] of definition.samples(reading)) {
          gauge.set({ service: reading.service, ...labels }, value);
        }
      }
    }
  }

  async function read(): Promise<Reading[] | undefined> {
    try {
      const troubles = await findTroubles(context, context.services);
      return await Promise.all(
        context.services.map(async (service) => ({
          ...(await serviceStatus(context, service)),
          troubles: troubles.filter((trouble) => affects(trouble, service)),
          reportFailed: (await lastMailed(context.ledger.db, service.name)).failed,
        })),
      );
    } catch (error) {
      context.log.warn({ error: safeMessage(error) }, 'metrics could not read the ledger');
      return undefined;
    }
  }

  let shown = Promise.resolve();
  let freshUntil = 0;
  return () => {
    if (Date.now() < freshUntil) return shown;
    freshUntil = Infinity;
    const reading = read().finally(() => (freshUntil = Date.now() + CACHE_MS));
    const late = new Promise<undefined>((resolve) => setTimeout(resolve, LEDGER_DEADLINE_MS, undefined).unref());
    shown = Promise.race([reading, late]).then(show);
    // A read that was late for its own scrape serves the next.
    void reading.then(show);
    return shown;
  };
}
