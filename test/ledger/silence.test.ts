import { openLedger } from '../../activities/ledger/ledger';
import { readState, writeState } from '../../activities/ledger/state';
import { startProxy } from '../faults/proxy';
import { freshLedgerUrl } from '../support/ledger';

const onMysql = process.env.TEST_LEDGER_URL ? test : test.skip;

onMysql(
  'a network that falls silent in a transaction neither hangs its worker nor keeps its locks',
  async () => {
    const { url, drop } = await freshLedgerUrl();
    const other = await openLedger(url, { migrate: true });
    const { hostname: host, port } = new URL(url);
    const proxy = await startProxy(() => ({ host, port: Number(port || 3306) }));
    const proxied = Object.assign(new URL(url), { host: `127.0.0.1:${proxy.port}` });
    const ledger = await openLedger(proxied.href, { silenceMs: 2000 });

    const stalled = ledger.transaction(async (tx) => {
      await writeState(tx, 'fact', 'undone');
      proxy.stall();
    });
    await expect(stalled).rejects.toThrow();
    await writeState(other.db, 'fact', 'kept');
    await proxy.mend();
    expect(await readState(ledger.db, 'fact')).toBe('kept');

    await Promise.all([ledger.close(), other.close()]);
    proxy.cut();
    await drop();
  },
  20_000,
);
