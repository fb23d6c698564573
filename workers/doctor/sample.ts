/** Whether the views of a Protheus service are plausible, judged by a sample of recent records. */
import { countBy, maxBy, partition, uniqBy } from 'es-toolkit';
import type { ListedRecord } from '../../activities/capture/source';
import type { Stores } from '../../activities/capture/stores';
import { saoPauloTime } from '../../activities/platform/time';
import { lookUpBlockers } from '../../activities/protheus/dependencies';
import { lookUpProtheus } from '../../activities/protheus/evidence';
import { protheusView, type ProtheusService } from '../../activities/protheus/service';
import { orOk, skipped, warning, type Note } from './examination';

/** Fewer records than this can all be odd by chance. */
const SMALLEST_SAMPLE = 5;
const CHECK_KEYS =
  'Check that it is the right view, and spells each key as the header view does, leading zeros included.';

const isMost = (count: number, { length }: readonly unknown[]) => length >= SMALLEST_SAMPLE && count > length / 2;

export async function sampleNotes(stores: Stores, service: ProtheusService): Promise<Note[]> {
  const since = saoPauloTime(Date.now() - stores.settings.RECONCILE_WINDOW);
  let sample: ListedRecord[] = [];
  for await (sample of service.all(stores, since)) break;
  if (sample.length < SMALLEST_SAMPLE) {
    return [skipped(`${service.name} has too few recent records to judge its views.`)];
  }

  const [flagged, unflagged] = partition(sample, (record) => record.flagged === true);
  const notes = [
    ...completenessNotes(stores, service, sample),
    ...(await clienteNotes(stores, service, flagged)),
    ...(await protheusViewNotes(stores, service, flagged, unflagged)),
  ];
  return orOk(notes, `The views of ${service.name} agree on ${sample.length} recent records.`);
}

const parsed = ({ definition }: ProtheusService, records: readonly ListedRecord[]) =>
  records.map(({ content }) => definition.source.parse(content));

function completenessNotes({ settings }: Stores, service: ProtheusService, sample: readonly ListedRecord[]): Note[] {
  const shortfalls = parsed(service, sample).flatMap((record) =>
    uniqBy(service.definition.complete?.(record, settings) ?? [], ({ rule }) => rule),
  );
  const counts = countBy(shortfalls, ({ rule }) => rule);
  const commonest = maxBy(shortfalls, ({ rule }) => counts[rule] ?? 0);
  const count = counts[commonest?.rule ?? ''] ?? 0;
  if (!commonest || !isMost(count, sample)) return [];
  return [
    warning(
      `${count} of ${sample.length} recent records break the rule ${commonest.rule} ("${commonest.text}"), and would not be sent.`,
      'Check that the views of the lines spell each key as the header view does. If the rule does not fit this site, turn it off in PROTHEUS_CONTRACT.',
    ),
  ];
}

/** A flagged record was captured earlier, so Protheus should have its cliente by now. */
async function clienteNotes(stores: Stores, service: ProtheusService, flagged: readonly ListedRecord[]) {
  const records = parsed(service, flagged);
  const blockerOf = await lookUpBlockers(stores, service, records);
  const count = records.filter((record) => blockerOf(record)?.type === 'cliente').length;
  if (!isMost(count, flagged)) return [];
  const message = `The view of Protheus's clientes lacks the cliente of ${count} of ${flagged.length} records that were already captured. Such records wait for it.`;
  return [warning(message, `${CHECK_KEYS} A code for anonymous sales belongs in WALK_IN_CLIENTES.`)];
}

async function protheusViewNotes(
  stores: Stores,
  service: ProtheusService,
  flagged: readonly ListedRecord[],
  unflagged: readonly ListedRecord[],
): Promise<Note[]> {
  if (!protheusView(service, stores.settings)) return [];
  const keys = [...flagged, ...unflagged].map(({ parts }) => parts);
  const shown = await lookUpProtheus(stores, service, keys);
  const listed = (records: readonly ListedRecord[]) => records.filter(({ parts }) => shown.has(parts)).length;
  const view = `The view of what Protheus has of ${service.name}`;
  const notes: Note[] = [];
  if (isMost(flagged.length - listed(flagged), flagged)) {
    notes.push(
      warning(
        `${view} lists only ${listed(flagged)} of ${flagged.length} records that were already captured.`,
        CHECK_KEYS,
      ),
    );
  }
  if (isMost(listed(unflagged), unflagged)) {
    notes.push(
      warning(
        `${view} lists ${listed(unflagged)} of ${unflagged.length} records that nobody has flagged. Each counts as delivered, and is never posted.`,
        "Unless they were posted without being flagged, check that the view reads Protheus's tables and not LINX's own.",
      ),
    );
  }
  return notes;
}
