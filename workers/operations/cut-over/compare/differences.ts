import { minBy } from 'es-toolkit';
import { isObject } from '../../../../activities/platform/json';

export interface Difference {
  /** The path to the field, without the places of its lines: `ITENS.LR_VLRITEM`. */
  field: string;
  php: unknown;
  ours: unknown;
}

/** How many lines are tried as the partner of one that has no equal. It keeps a long cupom's time linear. */
const CANDIDATES = 20;
/** The digits that a double holds. Past them, PHP and a driver print noise. */
const DIGITS = 15;

/** Where two bodies differ. Numbers are compared by value, and lines in any order. */
export function differences(php: unknown, ours: unknown, field = ''): Difference[] {
  if (php === ours) return [];
  if (Array.isArray(php) || Array.isArray(ours)) return betweenLines(listOf(php), listOf(ours), field);
  if (isObject(php) && isObject(ours)) {
    const names = Object.keys({ ...php, ...ours }).filter((name) => php[name] !== ours[name]);
    return names.flatMap((name) => differences(php[name], ours[name], field ? `${field}.${name}` : name));
  }
  const sameNumber =
    typeof php === 'number' && typeof ours === 'number' && php.toPrecision(DIGITS) === ours.toPrecision(DIGITS);
  return sameNumber ? [] : [{ field, php, ours }];
}

const listOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

function betweenLines(php: unknown[], ours: unknown[], field: string): Difference[] {
  if (php.length !== ours.length) return [{ field: `${field}.length`, php: php.length, ours: ours.length }];
  const { left, right } = withoutEqualLines(php, ours);
  return left.flatMap((line) => {
    const tried = right.slice(0, CANDIDATES).map((other, place) => ({ place, found: differences(line, other, field) }));
    const { place = 0, found = [] } = minBy(tried, (pair) => pair.found.length) ?? {};
    right.splice(place, 1);
    return found;
  });
}

/** The lines of each side that have no equal on the other, sorted so that like lines are near each other. */
function withoutEqualLines(php: unknown[], ours: unknown[]) {
  const surplus = new Map<string, number>();
  const count = (lines: unknown[], step: number) => {
    for (const text of lines.map((line) => JSON.stringify(line))) surplus.set(text, (surplus.get(text) ?? 0) + step);
  };
  count(php, 1);
  count(ours, -1);
  const texts = [...surplus.keys()].sort();
  const side = (sign: number) =>
    texts.flatMap((text) => Array.from({ length: sign * (surplus.get(text) ?? 0) }, (): unknown => JSON.parse(text)));
  return { left: side(1), right: side(-1) };
}
