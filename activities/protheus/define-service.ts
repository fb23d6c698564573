import { RECORD_NOUN, type Mapped } from '../capture/service';
import type { Needs } from '../capture/source';
import { needsOf } from '../capture/views';
import { partsOfItem } from '../ledger/items';
import type { ProtheusDefinition } from './definition';
import { enqueueForProtheus } from './enqueue';
import { protheusView, type ProtheusService } from './service';

export { flaggedView } from '../capture/flagged-view';
export { stampedTable } from '../capture/stamped-table';
export { deliveredBy, inView } from './dependencies';

/** It goes in a header. */
const VALID_TENANT = /^[\x21-\x7e][\x20-\x7e]*$/;

export function defineProtheusService<R>(definition: ProtheusDefinition<R>): ProtheusService {
  const { name, resource, source, noun = RECORD_NOUN, waitsFor = [] } = definition;
  const opened = source.open(name);
  const sale = definition.sale?.bind(definition);

  function map(record: R): Mapped {
    const problem = source.problem(record);
    const mapped = problem ? { problem } : definition.map(record);
    const unsendable = 'body' in mapped && !VALID_TENANT.test(definition.tenant(record) ?? '');
    return unsendable ? { problem: 'Filial vazia ou com caracteres inválidos' } : mapped;
  }

  const service: ProtheusService = {
    ...opened,
    name,
    destination: 'protheus',
    resource,
    noun,
    // Shared code only hands a definition the records that its own source has read, so it need not know their type.
    definition: { ...definition, map } as ProtheusDefinition,
    needs(settings) {
      const view = protheusView(service, settings);
      const others = [...waitsFor.map((dependency) => dependency.needs?.(settings)), view && needsOf(view, settings)];
      return others.reduce<Needs>((all, needs) => ({ ...all, ...needs }), opened.needs(settings));
    },
    enqueue: (stores, records, mode, mayForce) => enqueueForProtheus(stores, service, records, { mode, mayForce }),
    map: (content) => map(source.parse(content)),
    sale: sale && ((content) => sale(source.parse(content))),
    reportColumns: (item) => Object.fromEntries(partsOfItem(item).map((part, i) => [opened.keyColumns[i] ?? '', part])),
  };
  return service;
}
