import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { WoskError } from '../../activities/platform/errors';
import { CUPOM_SERVICE } from '../../workflows/contract';
import type { Mail } from '../smtp';
import { wosk } from './command';
import { shortPath } from './guide';
import { DOC, type Sample } from './samples';
import type { World } from './world';

export async function saveMail({ home }: World, { at, raw }: Mail): Promise<string> {
  const file = join(home, `report-${at}.eml`);
  await writeFile(file, raw);
  return shortPath(file);
}

/** Runs once the other samples have settled, so that the rejection is its only news. */
export const REPORT: Sample = {
  name: 'report',
  async run(world) {
    const page = join(world.home, 'report.html');
    await Promise.all([wosk(world, ['report', CUPOM_SERVICE]), wosk(world, ['report', CUPOM_SERVICE, '--out', page])]);
    // Quoted-printable may break a line anywhere.
    const mail = world.smtp.mails.splice(0).find(({ raw }) => raw.replaceAll('=\r\n', '').includes(DOC.rejected));
    if (!mail) throw new WoskError(`no mail named cupom ${DOC.rejected}`);
    return `the rejection came by mail: open ${await saveMail(world, mail)}, or report.html beside it`;
  },
};
