import type { Service } from '../../../../activities/capture/service';
import type { Settings } from '../../../../activities/platform/settings';
import { isProtheusService } from '../../../../activities/protheus/service';
import { Situacao } from '../../../../workflows/contract';
import { hasChanged, type PhpRecord } from '../php-records';
import { differences, type Difference } from './differences';
import { isGarbled, wordingOf, type Finding } from './findings';

const START_OF_CONTEUDO = 60;

/** Would we send the same? Both bodies come from the service's `map`, so only what was read can make them differ. */
export function compareBodies(service: Service, record: PhpRecord, settings: Settings): Finding[] {
  const { row, captured, current } = record;
  if ('problem' in captured) {
    return [{ kind: 'unreadable', subject: captured.problem, php: row.conteudo.slice(0, START_OF_CONTEUDO) }];
  }
  if (!current) return [{ kind: 'not in LINX' }];

  const changed = hasChanged(record);
  // ILLI is sent the new version. Protheus keeps the old one, and someone must know that.
  const isBooked = service.destination === 'protheus' && row.situacao === String(Situacao.success);
  const explain = ({ field: subject, php, ours }: Difference): Finding => {
    const isUnread = unreadFields(service, current.content, settings).some((field) => subject === `${field}.length`);
    if (isUnread) return { kind: 'no view', subject, php, ours };
    if (differInCharset(php, ours)) return { kind: 'charset', subject, php, ours };
    if (!changed) return { kind: 'different', subject, php, ours };
    if (isBooked) return { kind: 'changed after delivery', subject, php, ours };
    return { kind: 'changed', php: { [subject]: php }, ours: { [subject]: ours } };
  };
  return [
    ...betweenBodies(service, captured.content, current.content).map(explain),
    ...captured.unknownFields.map((subject): Finding => ({ kind: 'unknown field', subject })),
    ...captured.departures.map(({ rule, field, php, ours }): Finding => ({
      kind: 'departure',
      subject: `${rule} ${field}`,
      php,
      ours,
    })),
  ];
}

/** The fields of this record that the site has no view to read. */
function unreadFields(service: Service, content: string, settings: Settings): readonly string[] {
  if (!isProtheusService(service)) return [];
  return service.definition.unreadFields?.(service.definition.source.parse(content), settings) ?? [];
}

function betweenBodies(service: Service, phpContent: string, ourContent: string): Difference[] {
  if (phpContent === ourContent) return [];
  const [php, ours] = [service.map(phpContent), service.map(ourContent)];
  if ('body' in php && 'body' in ours) return differences(php.body, ours.body);
  const [phpProblem, ourProblem] = [php, ours].map((mapped) => ('problem' in mapped ? mapped.problem : undefined));
  if (phpProblem && ourProblem) return [];
  return [{ field: wordingOf(phpProblem ?? ourProblem ?? ''), php: phpProblem ?? 'OK', ours: ourProblem ?? 'OK' }];
}

/** A conversion that fails leaves a `?` for the letter. */
function differInCharset(php: unknown, ours: unknown): boolean {
  if (typeof php !== 'string' || typeof ours !== 'string') return false;
  const ascii = (text: string) => text.replace(/\P{ASCII}|\?/gu, '');
  return ascii(php) === ascii(ours) && [php, ours].some((text) => isGarbled(text) || text.includes('?'));
}
