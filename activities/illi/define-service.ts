import { RECORD_NOUN, type Mapped, type Service } from '../capture/service';
import { keyProblemOf, sourceOf, stampedReader, type StampedTableOptions } from '../capture/stamped-table';
import type { Stores } from '../capture/stores';
import type { SourceRecord } from '../ledger/records';
import type { Row } from '../linx/linx';
import type { Timestamp } from '../platform/time';
import { enqueueForIlli } from './enqueue';

/** All that is particular to a service that takes a stamped LINX table to ILLI. */
export interface IlliDefinition extends Omit<StampedTableOptions, 'searched'> {
  name: string;
  /** The path under `ILLI_URL`. */
  resource: string;
  /** Pure. Gives the body for ILLI, or says in Portuguese what is wrong with the row. */
  map(row: Row): Mapped;
  /** Columns that the report shows and the search finds, by their heading. */
  shown?: Record<string, string>;
}

export interface IlliService extends Service {
  destination: 'illi';
  /** Every record since a time that the ledger lacks, or holds under another stamp. */
  missed(stores: Stores, since: Timestamp | null): AsyncGenerator<SourceRecord[]>;
}

export const isIlliService = (service: Service): service is IlliService => service.destination === 'illi';

export function defineIlliService(definition: IlliDefinition): IlliService {
  const { name, key, resource, shown = {} } = definition;
  const reader = stampedReader(name, { ...definition, searched: Object.values(shown) });
  return {
    ...sourceOf(definition, reader),
    name,
    destination: 'illi',
    resource,
    noun: RECORD_NOUN,
    missed: (stores, since) => reader.walk(stores, since, 'changed'),
    enqueue: ({ ledger, linx }, records, mode) =>
      enqueueForIlli({ ledger, acao: name, mode, reread: (keys) => reader.byKeys(linx, keys) }, records),
    map(content) {
      const row = JSON.parse(content) as Row;
      const problem = keyProblemOf(row, key);
      return problem ? { problem } : definition.map(row);
    },
    reportColumns({ conteudo }) {
      const row = JSON.parse(conteudo ?? '{}') as Row;
      return Object.fromEntries(Object.entries(shown).map(([heading, column]) => [heading, row[column] ?? '']));
    },
  };
}
