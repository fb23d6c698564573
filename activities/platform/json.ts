/** Gives nothing for a text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A reply's field as text: JSON where it is not a string, and nothing where it is absent. */
export function fieldText(value: unknown): string {
  if (typeof value === 'string') return value.trim();
  try {
    return value === null || value === undefined ? '' : JSON.stringify(value);
  } catch {
    // JSON.parse takes any depth, and JSON.stringify does not.
    return '(JSON aninhado demais)';
  }
}

/** The same JSON as PHP's json_encode writes it: in ASCII alone, with its slashes escaped. */
export function asPhpJson(json: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replaceAll('/', '\\/').replace(/[\u0080-\uffff]/g, escaped);
}
