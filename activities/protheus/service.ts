/** What the shared delivery code knows of a Protheus service. */
import { WorkflowId } from '../../workflows/contract';
import type { Service } from '../capture/service';
import { isAbsent, type View } from '../capture/views';
import { partsOfItem } from '../ledger/items';
import type { Item } from '../ledger/tables';
import { WoskError } from '../platform/errors';
import type { Parts } from '../platform/keys';
import type { Settings } from '../platform/settings';
import type { ProtheusDefinition } from './definition';
import type { Expected } from './reply';

export interface ProtheusService extends Service {
  destination: 'protheus';
  definition: ProtheusDefinition;
}

export const isProtheusService = (service: Service): service is ProtheusService => service.destination === 'protheus';

export function serviceOf(services: readonly ProtheusService[], { acao }: Pick<Item, 'acao'>): ProtheusService {
  const service = services.find(({ name }) => name === acao);
  if (!service) throw new WoskError(`This worker does not have the service ${acao}.`);
  return service;
}

export function contentOf({ token, conteudo }: Pick<Item, 'token' | 'conteudo'>): string {
  if (conteudo === null) throw new WoskError(`The content of ${token} was purged.`);
  return conteudo;
}

/** An item's content, as the service's own rules take it. */
export const recordOf = ({ definition }: ProtheusService, item: Pick<Item, 'token' | 'conteudo'>): unknown =>
  definition.source.parse(contentOf(item));

/** The parts of a key that name the document, whoever its customer is. */
export const numberOf = ({ definition }: ProtheusService, parts: Parts): Parts =>
  parts.slice(0, definition.source.numberParts);

/** The document's number, which Temporal may be shown. Blank where the source does not say which parts are one. */
export const labelOf = ({ definition }: ProtheusService, parts: Parts): string =>
  parts.slice(0, definition.source.numberParts ?? 0).join('-');

export const workflowIdOf = (service: ProtheusService, item: Pick<Item, 'token' | 'partes'>): string =>
  WorkflowId.protheus(service.resource, labelOf(service, partsOfItem(item)), item.token);

/** The ledger's `document`, by which a record's rivals and dependants find it. */
export const documentOf = ({ definition }: ProtheusService, parts: Parts): string =>
  definition.source.numberParts ? (parts[1] ?? '') : parts.join('-');

/** What a "já cadastrado" must be about, to be about this record. */
export function expectedOf(service: ProtheusService, settings: Settings, parts: Parts, filial: string): Expected {
  const { definition } = service;
  const [, doc = '', serie] = definition.source.numberParts ? numberOf(service, parts) : [filial, parts.at(-1)];
  return {
    filial,
    doc,
    serie,
    subjects: definition.subjects?.(settings) ?? [service.noun.one, service.resource, 'registro'],
  };
}

/** The view of what Protheus has, unless the service or the site has none. */
export function protheusView({ definition }: ProtheusService, settings: Settings): View | undefined {
  const view = definition.alreadyThere;
  return view && !isAbsent(view, settings) ? view : undefined;
}
