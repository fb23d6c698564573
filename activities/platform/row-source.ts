/** Where a site says that rows come from: the name of a table or view, or a SELECT. */

const NAME_PART = String.raw`(?:\w+|\[[^\]]+\])`;
/** Up to `server.database.schema.view`. The schema may be left out, as in `PROTHEUS..SA1010`. */
const NAME = new RegExp(String.raw`^(?:${NAME_PART}\.\.?){0,3}${NAME_PART}$`);

export const isSelect = (source: string): boolean => /^SELECT\s/i.test(source);

export const isSource = (text: string): boolean => NAME.test(text) || isSelect(text);
