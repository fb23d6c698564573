import { Situacao } from '../../workflows/contract';
import type { Service } from '../capture/service';
import type { Stores } from '../capture/stores';
import { isAbsent, needsOf, viewRows, type View } from '../capture/views';
import { itemsWith, knownItems, partsOfItem } from '../ledger/items';
import type { Item, LedgerDb } from '../ledger/tables';
import { partsOf } from '../linx/by-keys';
import { sameKey, type Parts } from '../platform/keys';
import type { Settings } from '../platform/settings';
import { cut } from '../platform/text';
import type { Blocker, Dependency } from './definition';
import { documentOf, isProtheusService, numberOf, type ProtheusService } from './service';

/** The keys of the records that one record needs. A key whose first part is blank names none. */
type KeysOf<R> = (record: R, settings: Settings) => (string | null | undefined)[][];

const filledKeys = (keys: ReturnType<KeysOf<unknown>>): Parts[] =>
  keys.map((key) => key.map((part) => part ?? '')).filter(([first]) => first?.trim());

export interface ViewDependency<R> extends View {
  /** What the awaited record is, in Portuguese. */
  noun: string;
  keysOf: KeysOf<R>;
  /** Whether a refusal says that Protheus lacks it. Without the view, such a refusal suspends the record. */
  saysMissing?: (refusal: string, record: R, settings: Settings) => boolean;
}

/** Waits until a view lists each key. At a site that has no such view, the record is posted. */
export function inView<R>({ noun, keysOf, saysMissing, ...view }: ViewDependency<R>): Dependency<R> {
  function blockerFor(parts: Parts): Blocker {
    const key = parts.join('-');
    return { type: noun === 'cliente' ? noun : 'registro', key, message: `Aguardando ${noun} ${key} no Protheus` };
  }

  return {
    needs: (settings) => needsOf(view, settings),
    async lookUp(stores, records) {
      if (isAbsent(view, stores.settings)) return () => undefined;
      const wanted = (record: R) => filledKeys(keysOf(record, stores.settings));
      const rows = await viewRows(stores, view, view.key.slice(0, 1), records.flatMap(wanted));
      const listed = new Set(rows.map((row) => sameKey(partsOf(row, view.key))));
      return (record) => {
        const missing = wanted(record).find((parts) => !listed.has(sameKey(parts)));
        return missing && blockerFor(missing);
      };
    },
    unchecked(record, settings) {
      if (!saysMissing || !isAbsent(view, settings)) return [];
      const isMissingBy = (refusal: string) => saysMissing(refusal, record, settings);
      return filledKeys(keysOf(record, settings)).map((parts) => ({ blocker: blockerFor(parts), isMissingBy }));
    },
  };
}

/** Waits until another service has delivered each key. */
export function deliveredBy<R>(service: Service, keysOf: KeysOf<R>): Dependency<R> {
  return {
    async lookUp({ ledger, settings }, records) {
      const wanted = (record: R) => filledKeys(keysOf(record, settings));
      const known = await knownItems(ledger.db, service.name, records.flatMap(wanted));
      const itemOf = (parts: Parts) => known.get(JSON.stringify(parts));
      return (record) => {
        const parts = wanted(record).find((key) => itemOf(key)?.situacao !== Situacao.success);
        if (!parts) return undefined;
        const key = parts.join('-');
        const document = isProtheusService(service) ? documentOf(service, parts) : undefined;
        return {
          type: 'registro',
          key,
          message: `Aguardando ${service.name} ${key}`,
          document,
          token: itemOf(parts)?.token,
        };
      };
    },
  };
}

/** Looks up all of a service's dependencies for a batch. Gives the function that names each record's first blocker. */
export async function lookUpBlockers(stores: Stores, { definition }: ProtheusService, records: readonly unknown[]) {
  const lookUps = await Promise.all(
    (definition.waitsFor ?? []).map((dependency) => dependency.lookUp(stores, records)),
  );
  return (record: unknown): Blocker | undefined => lookUps.map((blockerOf) => blockerOf(record)).find(Boolean);
}

export const blockerColumns = ({ type, key, document, token }: Blocker) => ({
  blocker_type: type,
  blocker_key: cut(key, 255),
  blocker_document: document ?? null,
  blocker_token: token ?? null,
});

const LINK = ['token', 'partes', 'blocker_token'] as const;
export type Link = Pick<Item, (typeof LINK)[number]>;

/** The chain of numbers, if following the blockers from `item` leads back to it. `read` spares a batch repeat reads. */
export async function cycleThrough(
  db: LedgerDb,
  service: ProtheusService,
  item: Link,
  read: Map<string, Link | undefined>,
): Promise<string[] | undefined> {
  const chain = new Map<string, Link>();
  for (let link: Link | undefined = item; link && !chain.has(link.token);) {
    chain.set(link.token, link);
    const next: string | null = link.blocker_token;
    if (next === item.token) {
      return [...chain.values(), item].map((member) => numberOf(service, partsOfItem(member)).join('-'));
    }
    if (next && !read.has(next)) read.set(next, (await itemsWith(db, 'token', [next], LINK))[0]);
    link = next ? read.get(next) : undefined;
  }
  return undefined;
}
