import type { Telemetry } from '../../../platform/telemetry';
import type { Stores } from '../../../capture/stores';
import { messageOf, safeMessage } from '../../../platform/errors';
import { partsOfItem } from '../../../ledger/items';
import { cut } from '../../../platform/text';
import { backoff, timestamp } from '../../../platform/time';
import { keyOf } from '../cupom';
import { FOLLOW_UPS, Patience, runStatement } from '../site-statements';

const LONGEST_BACKOFF_MS = 3_600_000;
/** No other recheck starts until this one ends, so a backlog is spread over several. */
const RUN_MS = 60_000;

/** Runs the site's statements that are due, each until it succeeds. A crash can repeat one, but never a POST. */
export async function runFollowUps(
  { ledger, linx, settings, log }: Stores & Telemetry,
  signal: AbortSignal,
): Promise<number> {
  const due = ledger.db
    .selectFrom('wosk_follow_up as f')
    .innerJoin('wosk_queue as q', 'q.token', 'f.token')
    .select(['f.token', 'f.name', 'f.failures', 'f.due_at as since', 'q.partes'])
    .where('f.due_at', '<=', timestamp())
    .orderBy('f.due_at')
    .limit(500);
  let until = Date.now() + RUN_MS;
  const patiences = new Map(Object.keys(FOLLOW_UPS).map((name) => [name, new Patience()]));
  const nextPage = async () => {
    const names = [...patiences.keys()];
    return names.length ? due.where('f.name', 'in', names).execute() : [];
  };
  let done = 0;
  for (let page = await nextPage(); page.length; page = await nextPage()) {
    for (const { token, name, failures, since, partes } of page) {
      if (signal.aborted || Date.now() > until) return done;
      const patience = patiences.get(name);
      if (!patience) continue;
      // One that a new success has registered again meanwhile stays due.
      const update = ledger.db
        .updateTable('wosk_follow_up')
        .where('token', '=', token)
        .where('name', '=', name)
        .where('due_at', '=', since);
      const statement = settings[FOLLOW_UPS[name as keyof typeof FOLLOW_UPS]];
      const started = Date.now();
      try {
        if (statement) await patience.run(() => runStatement(linx, statement, keyOf(partsOfItem({ partes }))));
      } catch (error) {
        log.warn({ token, followUp: name, error: safeMessage(error) }, 'follow-up failed');
        const due_at = timestamp(Date.now() + backoff(failures + 1, settings.RETRY_FIRST, LONGEST_BACKOFF_MS));
        await update.set({ due_at, failures: failures + 1, message: cut(messageOf(error), 2000) }).execute();
        if (patience.spent) patiences.delete(name);
        // One statement's timeout must not use up the others' time.
        until += Date.now() - started;
        continue;
      }
      await update.set({ due_at: null, message: null }).execute();
      done++;
    }
  }
  return done;
}
