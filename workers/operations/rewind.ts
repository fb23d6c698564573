import type { StampedPosition } from '../../activities/capture/stamped-source';
import type { Context } from '../setup/context';
import { WoskError } from '../../activities/platform/errors';
import { audit } from '../../activities/ledger/history';
import { checkpoint, readMonitor } from '../../activities/ledger/monitor';
import type { Service } from '../../activities/capture/service';
import type { Timestamp } from '../../activities/platform/time';

/** Has the next cycles read again from a LINX time. It never moves the cursor forward, which would skip rows. */
export async function rewind({ ledger, linx }: Context, service: Service, since: Timestamp, actor: string) {
  const { name } = service;
  if (!service.positionAt) {
    throw new WoskError(`${name} is captured by its flag, not by time. To take in older cupons, see "wosk takeover".`);
  }
  if (since > (await linx.now())) throw new WoskError(`--since ${since.slice(0, 19)} is in the future.`);
  for (let moved = false; !moved;) {
    const { position, start_date } = await readMonitor(ledger.db, name);
    if (start_date && since < start_date) {
      const start = start_date.slice(0, 19);
      throw new WoskError(`--since is before the start date of ${name}, ${start}. Capture older records by key.`);
    }
    const current = JSON.parse(position) as StampedPosition;
    const next = JSON.stringify({ ...current, ...service.positionAt(since) });
    const behind = (current.cursor?.[0] ?? '') < since;
    moved = behind || next === position || (await checkpoint(ledger.db, name, position, next));
  }
  await audit(ledger.db, { actor, action: 'capture --since', acao: name, detail: since });
}
