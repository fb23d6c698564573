/* global require, process */
/* eslint-disable @typescript-eslint/no-require-imports */
// Loaded into each worker with `node --require`. It listens to the steps that the product announces, and talks to the
// campaign through files, which outlive a SIGKILL.
const { subscribe } = require('node:diagnostics_channel');
const { appendFileSync, existsSync, readFileSync, unlinkSync } = require('node:fs');
const { basename, join } = require('node:path');
const { isMainThread } = require('node:worker_threads');

const inFolder = (name) => join(process.env.FAULTS_FOLDER, name);
const SLOW_STEP_MS = 500;

function tell(event, about) {
  appendFileSync(inFolder('witness.log'), `${JSON.stringify({ event, about, pid: process.pid, at: Date.now() })}\n`);
}

/** Whether the seam's file is there, and holds this step's service or token. */
function isArmed(seam, { service, token }) {
  try {
    return existsSync(inFolder(seam)) && [service, token].includes(readFileSync(inFolder(seam), 'utf8'));
  } catch {
    return false;
  }
}

/** True in the one worker that removes the seam's file. */
function fires(seam, announced) {
  if (!isArmed(seam, announced)) return false;
  try {
    unlinkSync(inFolder(seam));
  } catch {
    return false;
  }
  tell('seam', seam);
  return true;
}

function onStep(announced) {
  const { step, token } = announced;
  if (token) tell(step, token);
  if (fires(`kill when ${step}`, announced)) process.kill(process.pid, 'SIGKILL');
  if (fires(`freeze when ${step}`, announced)) process.kill(process.pid, 'SIGSTOP');
  if (isArmed(`slow when ${step}`, announced))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SLOW_STEP_MS);
}

/** A SQLite file has no socket to put a proxy on, so its driver is made to fail as it does on a bad disk. */
function failSqliteOnDemand() {
  const Database = require('better-sqlite3');
  const statement = Object.getPrototypeOf(new Database(':memory:').prepare('select 1'));
  for (const method of ['run', 'all']) {
    const original = statement[method];
    statement[method] = function (...parameters) {
      const name = basename(this.database.name, '.db');
      if (this.source === 'rollback' || !existsSync(inFolder(`cut ${name}`))) return original.apply(this, parameters);
      tell('blocked', name);
      throw new Database.SqliteError('disk I/O error', 'SQLITE_IOERR');
    };
  }
}

if (isMainThread) {
  // The input closes when the campaign ends, even by SIGKILL.
  process.stdin
    .on('close', () => process.kill(process.pid, 'SIGKILL'))
    .resume()
    .unref();
  failSqliteOnDemand();
  subscribe('wosk:step', onStep);
}
