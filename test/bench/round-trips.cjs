/* global module, require, process, setTimeout */
/* eslint-disable @typescript-eslint/no-require-imports */
// Counts a process's round trips to LINX and to a MySQL ledger, and adds BENCH_ROUND_TRIP_MS to each.
const { Connection } = require('mysql2');

const delayMs = Number(process.env.BENCH_ROUND_TRIP_MS ?? 0);
const counts = { linx: 0, ledger: 0 };

function instrument(Linx) {
  // Every LINX statement goes through this method.
  const { retrying } = Linx.prototype;
  Linx.prototype.retrying = async function (work) {
    counts.linx++;
    if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
    return retrying.call(this, work);
  };

  // The driver's connection classes all inherit it.
  const base = Object.getPrototypeOf(Connection.prototype);
  const { query } = base;
  base.query = function (sql, values, done) {
    if (typeof done !== 'function') return query.call(this, sql, values, done);
    counts.ledger++;
    return query.call(this, sql, values, (...result) =>
      delayMs ? setTimeout(done, delayMs, ...result) : done(...result),
    );
  };
}

module.exports = { instrument };

// Preloaded into a worker, it prints the counts on SIGUSR2.
if (process.argv.includes('worker')) {
  instrument(require('../../dist/activities/linx/linx').Linx);
  process.on('SIGUSR2', () => process.stdout.write(`round trips ${JSON.stringify(counts)}\n`));
}
