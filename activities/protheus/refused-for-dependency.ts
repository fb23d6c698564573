/**
 * Where a site has no view of a dependency, only a refusal shows that Protheus lacks it, and only another POST shows
 * that it has arrived. Such a record is suspended until `expires_at`, and is then posted again.
 */
import { Situacao, type Verdict } from '../../workflows/contract';
import { verdictColumns, type Changes } from '../ledger/items';
import { earlierRefusals } from '../ledger/refusals';
import type { Item, LedgerDb } from '../ledger/tables';
import type { Settings } from '../platform/settings';
import { backoff, timestamp } from '../platform/time';
import { blockerColumns } from './dependencies';
import { recordOf, type ProtheusService } from './service';

const LONGEST_WAIT_MS = 6 * 3_600_000;

function uncheckedOf(service: ProtheusService, item: Item, settings: Settings) {
  const record = recordOf(service, item);
  return (service.definition.waitsFor ?? []).flatMap((dependency) => dependency.unchecked?.(record, settings) ?? []);
}

/** The columns that suspend an item, if the verdict refuses it for a dependency that could not be looked up. */
export async function suspensionFor(
  tx: LedgerDb,
  settings: Settings,
  { service, item, verdict }: { service: ProtheusService; item: Item; verdict: Verdict },
): Promise<Changes | undefined> {
  if (verdictColumns(verdict).cause !== 'rejected' || item.conteudo === null) return undefined;
  const missing = uncheckedOf(service, item, settings).find((each) => each.isMissingBy(verdict.message));
  if (!missing) return undefined;
  const waitMs = backoff((await earlierRefusals(tx, item)) + 1, settings.RECHECK_INTERVAL, LONGEST_WAIT_MS);
  const message = `${missing.blocker.message}; o envio se repete sozinho. O Protheus respondeu: ${verdict.message}`;
  return {
    situacao: Situacao.suspended,
    cause: null,
    mensagem: verdictColumns({ ...verdict, message }).mensagem,
    ...blockerColumns(missing.blocker),
    expires_at: timestamp(Date.now() + waitMs),
  };
}

/** Once the site has the view, the look-up decides in place of the wait. */
export function awaitsAnotherPost(service: ProtheusService, item: Item, settings: Settings): boolean {
  if (item.situacao !== Situacao.suspended || (item.expires_at ?? '') <= timestamp()) return false;
  return uncheckedOf(service, item, settings).some(({ blocker }) => blocker.type === item.blocker_type);
}
