/* global require, process */
/* eslint-disable @typescript-eslint/no-require-imports */
// Preloaded into a worker: on SIGUSR2 it prints how many queries LINX has been sent.
const { Linx } = require('../../dist/activities/linx/linx');

const { rows } = Linx.prototype;
let queries = 0;
Linx.prototype.rows = function (query) {
  queries++;
  return rows.call(this, query);
};
process.on('SIGUSR2', () => process.stdout.write(`linx queries ${queries}\n`));
