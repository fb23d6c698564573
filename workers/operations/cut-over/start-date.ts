import type { Context } from '../../setup/context';
import { audit } from '../../../activities/ledger/history';
import { readMonitor, updateMonitor } from '../../../activities/ledger/monitor';
import type { Service } from '../../../activities/capture/service';
import type { Timestamp } from '../../../activities/platform/time';

/** Stores the time before which nothing is captured, unless by key. */
export async function setStartDate({ ledger }: Context, service: Service, date: Timestamp, actor: string) {
  const { start_date: previous } = await readMonitor(ledger.db, service.name);
  if (date === previous) return;
  // The cursor is already past the rows in between. A cycle that is running loses its checkpoint, and stops.
  const rewind = previous && date < previous && { position: JSON.stringify(service.positionAt?.(date) ?? {}) };
  await updateMonitor(ledger, service.name, { start_date: date, ...rewind });
  await audit(ledger.db, { actor, action: 'start-date', acao: service.name, detail: `${previous ?? '-'} → ${date}` });
}
