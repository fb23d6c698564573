import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const folders = (process.env.PATH ?? '').split(delimiter);

/** The browser that `CHROMIUM` names, else the first on the PATH. */
export const chromiumPath =
  process.env.CHROMIUM || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
