import { spawnSync } from 'node:child_process';
import { mapValues } from 'es-toolkit';
import { CLIENTE, CUPOM, percentile, startRig } from './rig';

const ROUNDS = 3;

/** Each contender's median records a second. They take turns, after a warm-up, so that drift falls on all alike. */
async function race(say, title, service, sizes, simulators = {}) {
  const rigs = [];
  let roundTrips;
  try {
    for (const [name, size] of Object.entries<number>(sizes)) {
      const rig = await startRig(name, simulators);
      rigs.push({ name, size, rig, rates: [] });
      if (name === 'wosk') await rig.startWorker();
      await rig.round(service, Math.ceil(size / 5));
    }
    const ours = rigs.find(({ name }) => name === 'wosk');
    const before = await ours.rig.roundTrips();
    for (let round = 0; round < ROUNDS; round++) {
      for (const { rig, size, rates } of rigs) rates.push(size / (await rig.round(service, size)));
    }
    roundTrips = mapValues(
      await ours.rig.roundTrips(),
      (count, store) => (count - before[store]) / (ROUNDS * ours.size),
    );
  } finally {
    await Promise.all(rigs.map(({ rig }) => rig.stop()));
  }
  say(title);
  for (const { name, size, rates } of rigs) {
    say(
      `  ${name.padEnd(11)}${percentile(rates, 0.5).toFixed(1).padStart(8)}/s   ${size} a round: ${rates.map((rate) => rate.toFixed(1)).join(', ')}`,
    );
  }
  return { ...Object.fromEntries(rigs.map(({ name, rates }) => [name, percentile(rates, 0.5)])), roundTrips };
}

/** Each comparison gives its ratios. `null` stands for a contender that did not run. */
export function comparisons(say, onServers) {
  const hasRedis = !spawnSync('redis-server', ['--version']).error;
  if (!hasRedis) say('BullMQ is skipped: redis-server is not on PATH.');
  const bullmq = (size) => (hasRedis ? { bullmq: size } : {});
  const ratio = (ours, theirs) => (theirs ? ours / theirs : null);

  // A loop that waits for each round trip in turn would take minutes on servers.
  const loops = (sequential, bare) => (onServers ? {} : { sequential, bare });
  const clientes = onServers ? 6000 : 15_000;

  return {
    async cupom() {
      const rate = await race(say, 'Cupons, direct reply', CUPOM, {
        wosk: 500,
        textbook: 500,
        engine: 500,
        ...bullmq(500),
        ...loops(500, 500),
      });
      return {
        cupomVsTextbook: rate.wosk / rate.textbook,
        cupomShareOfEngine: rate.wosk / rate.engine,
        cupomVsBullmq: ratio(rate.wosk, rate.bullmq),
        cupomVsSequential: ratio(rate.wosk, rate.sequential),
        cupomRoundTrips: rate.roundTrips,
      };
    },
    async callback() {
      const rate = await race(
        say,
        'Cupons, by callback',
        CUPOM,
        { wosk: 400, textbook: 400 },
        { protheus: { callback: true } },
      );
      return { callbackVsTextbook: rate.wosk / rate.textbook };
    },
    async lateCallback() {
      const late = { protheus: { callback: { delayMs: 500 } } };
      const rate = await race(say, 'Cupons, by a callback after 500 ms', CUPOM, { wosk: 400, textbook: 400 }, late);
      return { lateCallbackVsTextbook: rate.wosk / rate.textbook };
    },
    async protheus() {
      const slow = { protheus: { threads: 4, latencyMs: 200 } };
      return {
        protheusUtilisation:
          (await race(say, 'Cupons, 4 threads at 200 ms', CUPOM, { wosk: 400 }, slow)).wosk / (4 / 0.2),
      };
    },
    async cliente() {
      const rate = await race(say, 'Clientes', CLIENTE, {
        wosk: clientes,
        ...bullmq(clientes),
        ...loops(3000, clientes),
      });
      return {
        clienteVsBullmq: ratio(rate.wosk, rate.bullmq),
        clienteVsSequential: ratio(rate.wosk, rate.sequential),
        clienteShareOfBare: ratio(rate.wosk, rate.bare),
        clienteRoundTrips: rate.roundTrips,
      };
    },
    async illi() {
      const slow = { illi: { threads: 16, latencyMs: 50 } };
      const rate = await race(say, 'Clientes, 16 at once at 50 ms', CLIENTE, { wosk: 8000, bare: 8000 }, slow);
      // The bare loop shows what the machine itself loses between a reply and the next request.
      return { illiUtilisation: rate.wosk / (16 / 0.05), illiUtilisationOfBare: rate.bare / (16 / 0.05) };
    },
  };
}
