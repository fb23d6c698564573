const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Markup that we wrote. Only `html` makes one, so no user's text can pass for it. */
class Html {
  constructor(private readonly markup: string) {}

  toString(): string {
    return this.markup;
  }
}
export type { Html };

/** `false`, `null` and `undefined` give nothing, so that `${condition && html`…`}` works. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function render(content: Content): string {
  if (content === false || content === null || content === undefined) return '';
  if (content instanceof Html) return content.toString();
  if (typeof content === 'object') return content.map(render).join('');
  return String(content).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

/** A template whose values stay text, in an element or in a quoted attribute. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(strings.reduce((markup, text, i) => markup + render(values[i - 1]) + text));
}
