import { SERVICES } from '../../activities/services';
import { loadSettings } from '../../workers/setup/configuration';
import { openContext } from '../../workers/setup/context';
import { createLog } from '../../workers/setup/log';
import { freshLedgerUrl } from './ledger';
import { freshLinx } from './linx';

/** A new LINX and a new ledger, for tests that need real SQL and no Temporal. `env` reaches them from a command. */
export async function freshContext(settings = {}, services = SERVICES) {
  const [source, ledger] = [await freshLinx(), await freshLedgerUrl()];
  const env = { LINX_URL: source.url, LEDGER_URL: ledger.url, ...settings };
  const context = await openContext(loadSettings(env, services), services, {
    log: createLog('silent', 2),
    migrate: true,
  });
  const drop = async () => {
    await context.close();
    await Promise.all([source.drop(), ledger.drop()]);
  };
  return { ...context, env, drop };
}
