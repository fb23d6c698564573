/** A text with some of its escapes undone. */
export interface Reading {
  text: string;
  /** Where the character at `index` begins in the original text. */
  origin(index: number): number;
}

interface Escaping {
  pattern: RegExp;
  decode(escape: string): string;
}

/** An HTML page that quotes a URL, inside a JSON string, is three. */
const MOST_LAYERS = 3;

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };
const ACCENTS: Record<string, string> = {
  grave: '\u0300',
  acute: '\u0301',
  circ: '\u0302',
  tilde: '\u0303',
  uml: '\u0308',
  cedil: '\u0327',
};

const ESCAPINGS: Escaping[] = [
  { pattern: /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, decode: (escape) => JSON.parse(`"${escape}"`) as string },
  // Byte by byte, as the charset is not known: UTF-8 comes out as if it were Latin-1.
  { pattern: /%[\da-f]{2}/gi, decode: (escape) => String.fromCharCode(parseInt(escape.slice(1), 16)) },
  {
    pattern: /&(?:#\d{1,6}|#x[\da-f]{1,5}|[a-z]{2,6});/gi,
    decode(escape) {
      const name = escape.slice(1, -1);
      if (name.startsWith('#')) return String.fromCodePoint(Number(`0${name.slice(1)}`));
      const accent = ACCENTS[name.slice(1)];
      return accent ? `${name.charAt(0)}${accent}`.normalize() : (ENTITIES[name] ?? escape);
    },
  },
];

function unescaped(reading: Reading, escaping: Escaping): Reading {
  const sources: number[] = [];
  let next = 0;
  const text = reading.text.replace(escaping.pattern, (escape, at: number) => {
    const character = escaping.decode(escape);
    while (next < at) sources.push(next++);
    sources.push(...Array<number>(character.length).fill(at));
    next = at + escape.length;
    return character;
  });
  return { text, origin: (index) => reading.origin(sources[index] ?? next + index - sources.length) };
}

/** The text as it is, and each different text that undoing its JSON, URL and HTML escapes gives, in any order. */
export function readingsOf(text: string): Reading[] {
  const found = new Map<string, Reading>([[text, { text, origin: (index) => index }]]);
  let undone = 0;
  for (let layer = 0; layer < MOST_LAYERS; layer++) {
    const newest = [...found.values()].slice(undone);
    undone = found.size;
    for (const reading of newest.flatMap((outer) => ESCAPINGS.map((escaping) => unescaped(outer, escaping)))) {
      if (!found.has(reading.text)) found.set(reading.text, reading);
    }
  }
  return [...found.values()];
}
