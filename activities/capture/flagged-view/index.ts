import type { Settings } from '../../platform/settings';
import type { Needs, SourceDefinition } from '../source';
import { needsOf } from '../views';
import { findRecords, keyProblem, rereadRecords } from './find';
import type { Flagged, FlaggedViewOptions, Lines } from './options';
import { allRecords, unflaggedPages } from './pages';
import { fitsKey, PART_LENGTH } from './records';

/** A LINX view of headers that are flagged once captured. A record is a header with its lines. */
export function flaggedView<L extends Lines = Record<never, never>>(
  options: FlaggedViewOptions<L>,
): SourceDefinition<Flagged<L>> {
  const needs = (settings: Settings): Needs =>
    Object.values<Lines[string]>(options.lines ?? {}).reduce(
      (all, lines) => ({ ...all, ...('lookUp' in lines ? lines.needs(settings) : needsOf(lines, settings)) }),
      needsOf({ ...options, columns: [...(options.columns ?? []), options.flag] }, settings),
    );
  return {
    numberParts: options.numberParts,
    parameters: options.parameters,
    parse: (content) => JSON.parse(content) as Flagged<L>,
    problem: (record) => problemOf(options, record),
    open: (service) => ({
      keyColumns: options.key,
      needs,
      pages: (stores, position, since) => unflaggedPages(options, service, stores, { ...position, since }),
      all: (stores, since) => allRecords(options, service, stores, since),
      keyProblem: (key) => keyProblem(options, key),
      find: (stores, keys) => findRecords(options, stores, keys),
      reread: (stores, items) => rereadRecords(options, stores, items),
    }),
  };
}

function problemOf({ key }: FlaggedViewOptions, { header, otherHeaders }: Flagged): string | undefined {
  if (otherHeaders) return `O LINX tem ${otherHeaders.length + 1} cabeçalhos diferentes com esta mesma chave`;
  const long = key.filter((column) => !fitsKey(header[column] ?? ''));
  return long.length ? `${long.join(', ')} tem mais de ${PART_LENGTH} caracteres` : undefined;
}
