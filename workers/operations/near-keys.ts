import type { Stores } from '../../activities/capture/stores';
import type { Service } from '../../activities/capture/service';
import { bareDocument } from '../../activities/platform/text';
import { withoutZeros } from './filter';
import { paddings } from './search';

export interface NearKey {
  key: string;
  /** The key as LINX has it. */
  found: string;
  cause: 'leading zeros' | 'punctuation';
}

const MOST_KEYS = 20;
/** The widest that the first parts of a key get: a code or a filial, a document's number, a série. */
const WIDTHS = [14, 9, 3];

const loosely = (key: string): string => key.toUpperCase().split('-').map(withoutZeros).join('-');

function padded(key: string): string[] {
  return key
    .split('-', WIDTHS.length)
    .map((part, i) => paddings(part, WIDTHS[i] ?? 0))
    .reduce((heads, tails) => heads.flatMap((head) => tails.map((tail) => `${head}-${tail}`)));
}

/** Why LINX lacks the first few of these keys, where a spreadsheet is to blame. They are named, never guessed at. */
export async function nearKeys(stores: Stores, service: Service, missing: readonly string[]): Promise<NearKey[]> {
  const near: NearKey[] = [];
  for (const key of missing.slice(0, MOST_KEYS)) {
    const spellings = [...padded(key), bareDocument(key)].filter((spelling) => !service.keyProblem(spelling));
    const keys = [...(await service.find(stores, spellings)).values()].flat().map(({ parts }) => parts.join('-'));
    const zeros = keys.find((found) => `${loosely(found)}-`.startsWith(`${loosely(key)}-`));
    if (zeros) near.push({ key, found: zeros, cause: 'leading zeros' });
    else if (keys.includes(bareDocument(key))) near.push({ key, found: bareDocument(key), cause: 'punctuation' });
  }
  return near;
}
