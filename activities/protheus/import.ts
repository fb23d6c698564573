/** Takes in records that someone else has dealt with, or may have, so that no worker posts them by a guess. */
import { v7 as uuid } from 'uuid';
import type { Verdict } from '../../workflows/contract';
import type { Enqueued } from '../capture/service';
import type { Stores } from '../capture/stores';
import { appendAttempts, attemptRow } from '../ledger/history';
import { isClosed } from '../ledger/item-state';
import { findItems, verdictColumns } from '../ledger/items';
import type { SourceRecord } from '../ledger/records';
import { timestamp, type Timestamp } from '../platform/time';
import { enqueueForProtheus } from './enqueue';
import type { ProtheusService } from './service';
import { storeVerdicts } from './verdicts';

/** A POST that this ledger did not make. */
export interface EarlierPost {
  verdict: Verdict;
  /** UTC. A callback from before it is not taken for this POST's. */
  postedAt: Timestamp;
  reply?: string;
  /** Where the verdict does not hold it, the id that Protheus gave. */
  ticket?: { zbFilial: string; zbId: string };
}

export interface Imported {
  record: SourceRecord;
  /** Without it the record is enqueued, to be posted. */
  post?: EarlierPost;
}

/** Each record and its outcome are stored in one commit. One that this ledger has posted itself is left as it is. */
export function importRecords(stores: Stores, service: ProtheusService, all: readonly Imported[]): Promise<Enqueued[]> {
  const posts = new Map(all.map(({ record, post }) => [record, post]));
  return enqueueForProtheus(stores, service, [...posts.keys()], 'always', async (tx, stored) => {
    const items = await findItems(
      tx,
      stored.map(([, { token }]) => token),
    );
    const written = stored.flatMap(([record, { token, outcome }]) => {
      const [item, post] = [items.get(token), posts.get(record)];
      return outcome === 'enqueued' && item && post ? { item, post, attempt: uuid() } : [];
    });
    const entries = written.map(({ item, post: { verdict, reply = null }, attempt }) => {
      // Only what is still open needs a run.
      const wake_at = isClosed(verdictColumns(verdict)) ? null : timestamp();
      return { service, item, verdict, changes: { attempt, retorno: reply, wake_at } };
    });
    await storeVerdicts(tx, stores.settings, entries);
    const attempts = written.map(({ item, post: { verdict, postedAt, reply = null, ticket }, attempt }) => ({
      ...attemptRow(
        item.token,
        'post',
        { attempt, startedAt: postedAt, durationMs: 0, status: null, verdict },
        { request: null, reply },
      ),
      ...(ticket && { zb_filial: ticket.zbFilial, zb_id: ticket.zbId }),
    }));
    await appendAttempts(tx, attempts);
  });
}
