import { hostname, userInfo } from 'node:os';
import { openLedger } from '../../activities/ledger/ledger';
import type { LedgerContext } from '../operations/filter';
import { SERVICES } from '../../activities/services';
import { loadSettings } from '../setup/configuration';
import { blaming, openContext, type Context } from '../setup/context';
import { createLog } from '../setup/log';

/** Who the audit says ran a command. */
export const actor = (): string => `${process.env.USER ?? userInfo().username}@${hostname()}`;

/** Opens LINX and the ledger for one command. Only a command that comes before the first worker may `migrate`. */
export async function withContext<T>(work: (context: Context) => Promise<T>, { migrate = false } = {}): Promise<T> {
  const settings = loadSettings(process.env, SERVICES, ['LINX_URL', 'LEDGER_URL']);
  const context = await openContext(settings, SERVICES, { log: createLog('warn', 2), migrate });
  try {
    return await work(context);
  } finally {
    await context.close();
  }
}

/** Opens the ledger alone, so that the command starts quickly and answers while LINX is down. */
export async function withLedger<T>(work: (context: LedgerContext) => Promise<T>): Promise<T> {
  const settings = loadSettings(process.env, SERVICES, ['LEDGER_URL']);
  const ledger = await blaming('LEDGER_URL', openLedger(settings.LEDGER_URL ?? ''));
  return work({ settings, services: SERVICES, ledger }).finally(() => ledger.close());
}

/** Aborts on SIGTERM or Ctrl-C. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  let askedAt = 0;
  const onSignal = () => {
    // npm passes Ctrl-C on to a child that the terminal has already told.
    if (askedAt && Date.now() - askedAt > 1000) process.exit(130);
    askedAt ||= Date.now();
    stop.abort();
  };
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  return stop.signal;
}
