import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { Stores } from '../../activities/capture/stores';
import type { Telemetry } from '../../activities/platform/telemetry';
import { messageOf, WoskError } from '../../activities/platform/errors';
import { openLedger } from '../../activities/ledger/ledger';
import { openLinx } from '../../activities/linx/linx';
import type { Service } from '../../activities/capture/service';
import type { Settings } from '../../activities/platform/settings';

/** All that a command or a worker has opened. */
export interface Context extends Stores, Telemetry {
  services: readonly Service[];
}

export interface OpenContext extends Context {
  close(): Promise<void>;
}

/** Says which setting a failed connection came from. */
export async function blaming<T>(setting: string, connecting: Promise<T>): Promise<T> {
  try {
    return await connecting;
  } catch (error) {
    const message = messageOf(error);
    throw new WoskError(message.includes(setting) ? message : `${setting}: ${message}`, { cause: error });
  }
}

export async function openContext(
  settings: Settings,
  services: readonly Service[],
  { log, migrate }: { log: Logger; migrate?: boolean },
): Promise<OpenContext> {
  const linx = await blaming('LINX_URL', openLinx(settings.LINX_URL ?? ''));
  try {
    const ledger = await blaming('LEDGER_URL', openLedger(settings.LEDGER_URL ?? '', { migrate }));
    const close = async () => void (await Promise.all([ledger.close(), linx.close()]));
    return { settings, services, log, linx, ledger, events: new EventEmitter(), close };
  } catch (error) {
    await linx.close();
    throw error;
  }
}
