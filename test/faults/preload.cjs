/* global require, process, setTimeout */
/* eslint-disable @typescript-eslint/no-require-imports */
// Loaded into each worker with `node --require`. It reaches the product's seams from outside, by wrapping what the
// built modules export, and talks to the campaign through files, which outlive a SIGKILL.
const { appendFileSync, existsSync, readFileSync, unlinkSync } = require('node:fs');
const { basename, join } = require('node:path');

const { FAULTS_FOLDER: folder, FAULTS_WITHOUT: without } = process.env;
const CUPOM = 'services/protheus-cupom-fiscal/delivery';
const built = (path) => require(`../../dist/activities/${path}.js`);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isSet = (flag) => existsSync(join(folder, flag));

function tell(event, about, detail) {
  const line = { event, about, detail, pid: process.pid, at: Date.now() };
  appendFileSync(join(folder, 'witness.log'), `${JSON.stringify(line)}\n`);
}

function wrap(owner, name, around) {
  const original = owner[name];
  if (typeof original !== 'function') throw new Error(`The seam ${name} has moved: update test/faults/preload.cjs`);
  owner[name] = function (...args) {
    return around(original.bind(this), ...args);
  };
}

/** True in the one worker that removes the seam's file, if `subject` holds the text in that file. */
function fires(seam, subject = '') {
  if (!isSet(seam)) return false;
  try {
    if (!subject.includes(readFileSync(join(folder, seam), 'utf8'))) return false;
    unlinkSync(join(folder, seam));
  } catch {
    return false;
  }
  tell('seam', seam);
  return true;
}

const dieAt = (seam, subject) => fires(seam, subject) && process.kill(process.pid, 'SIGKILL');
const freezeAt = (seam) => fires(seam) && process.kill(process.pid, 'SIGSTOP');

function seams() {
  wrap(built('capture/cycle'), 'runCycle', (run, context, service, hooks) =>
    run(context, service, {
      ...hooks,
      onEnqueued: () => (dieAt('kill-before-checkpoint', service.name), hooks.onEnqueued()),
    }),
  );
  wrap(built('ledger/monitor'), 'checkpoint', async (checkpoint, db, service, from, to) => {
    if (fires('between-pages', to)) await sleep(1500);
    return checkpoint(db, service, from, to);
  });
  wrap(built(`${CUPOM}/dispatch`).CupomDispatcher.prototype, 'start', (start, ...args) => {
    dieAt('kill-before-start');
    return start(...args);
  });
  wrap(built('protheus/client').Protheus.prototype, 'post', async (post, filial, body, ...rest) => {
    dieAt('kill-before-post');
    freezeAt('freeze-before-post');
    const exchange = await post(filial, body, ...rest);
    const { LQ_DOC } = JSON.parse(body);
    const verdict = exchange.status === 200 && exchange.text.includes('"Mensagem"');
    const notRun = exchange.kind === 'unsent' || [401, 429, 503].includes(exchange.status);
    tell('exchange', LQ_DOC, verdict || notRun ? 'answered' : 'in doubt');
    // Protheus's view never shows an odd number, so nothing but the claim stands between it and a second POST.
    if (verdict && LQ_DOC % 2) dieAt('kill-before-record');
    if (verdict) freezeAt('freeze-before-record');
    return exchange;
  });
  wrap(built('illi/client').Illi.prototype, 'post', async (post, ...args) => {
    freezeAt('freeze-before-illi');
    const exchange = await post(...args);
    dieAt('kill-before-illi-record');
    return exchange;
  });
  wrap(built(`${CUPOM}/callbacks`), 'storeCallback', async (store, ...args) => {
    await store(...args);
    dieAt('kill-before-callback-match');
  });
  wrap(built(`${CUPOM}/callbacks`), 'matchCallbacks', async (match, ...args) => {
    const matched = await match(...args);
    if (matched) dieAt('kill-before-callback-signal');
    return matched;
  });
  wrap(built(`${CUPOM}/transitions`), 'wakeDependants', async (wake, db, item) => {
    if (isSet('kill-before-wake')) {
      const waiting = db.selectFrom('wosk_queue').select('token').where('blocker_document', '=', item.document);
      if (await waiting.executeTakeFirst()) dieAt('kill-before-wake');
    }
    return wake(db, item);
  });
}

/** What a worker knew of each POST. The checker needs it to tell a true unknown outcome from a verdict thrown away. */
function witness() {
  const transitions = built(`${CUPOM}/transitions`);
  wrap(transitions, 'claim', async (claim, context, item) => {
    tell('claiming', item.document);
    const claimed = await claim(context, item);
    if (!claimed?.attempt) tell('not claimed', item.document);
    return claimed;
  });
  wrap(transitions, 'record', async (record, ...args) => {
    const item = await record(...args);
    tell('recorded', item.document);
    return item;
  });
}

/** A SQLite file has no socket to put a proxy on. */
function sqliteOutages() {
  wrap(built('sqlite'), 'sqliteDialect', (dialectOf, database) => {
    const name = basename(database.name, '.db');
    const dialect = dialectOf(database);
    wrap(dialect, 'createDriver', (create) => {
      const driver = create();
      // Not in `acquireConnection`, whose failure would leave Kysely's mutex locked.
      wrap(driver, 'init', async (init) => {
        await init();
        const connection = await driver.acquireConnection();
        await driver.releaseConnection(connection);
        wrap(connection, 'executeQuery', async (execute, query) => {
          if (isSet(`${name}-cut`) && query.sql !== 'rollback') {
            tell('blocked', name);
            throw Object.assign(new Error('disk I/O error'), { code: 'SQLITE_IOERR' });
          }
          if (isSet(`${name}-stall`) && !database.inTransaction) {
            tell('blocked', name);
            while (isSet(`${name}-stall`)) await sleep(50);
          }
          return execute(query);
        });
      });
      return driver;
    });
    return dialect;
  });
}

/** Each takes one safeguard out and leaves the good path working, so only a fault can show the loss. */
const REMOVALS = {
  /** The row is written only once the reply is in. */
  claim() {
    const transitions = built(`${CUPOM}/transitions`);
    const postponed = new Map();
    wrap(transitions, 'claim', async (claim, context, item) => {
      postponed.set(item.token, () => claim(context, item));
      return { attempt: 'none', startBy: Infinity };
    });
    wrap(transitions, 'record', async (record, context, token, posted, bodies) => {
      const claimed = await postponed.get(token)?.();
      return record(context, token, { ...posted, attempt: claimed?.attempt ?? posted.attempt }, bodies);
    });
  },
  /** Capture never looks behind its last cycle. */
  overlap() {
    wrap(built('capture/stamped-source').StampedSource.prototype, 'pages', (pages, context, ...rest) => {
      const of = (service) => ({ ...context.settings.of(service), CAPTURE_OVERLAP: 0 });
      return pages({ ...context, settings: { ...context.settings, of } }, ...rest);
    });
  },
  /** A callback is applied if its id is known by then, and is otherwise acknowledged and forgotten. */
  'callback-store'() {
    wrap(built(`${CUPOM}/callbacks`), 'storeCallback', async (store, context, callback) => {
      const posts = context.ledger.db.selectFrom('wosk_attempt').select('id').where('zb_filial', '=', callback.filial);
      if (await posts.where('zb_id', '=', callback.id).executeTakeFirst()) await store(context, callback);
    });
  },
};

if (require('node:worker_threads').isMainThread) {
  // The input closes when the campaign ends, even by SIGKILL.
  process.stdin.on('close', () => process.kill(process.pid, 'SIGKILL')).resume();
  if (without) REMOVALS[without]();
  sqliteOutages();
  witness();
  seams();
}
