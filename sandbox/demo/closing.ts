import { isEqual } from 'es-toolkit';
import { WoskError } from '../../activities/platform/errors';
import type { Closing } from '../../workers/operations/closing/result';
import { wosk } from './command';
import { HISTORY } from './history';
import type { Sample } from './samples';

const NOT_WHOLE = 2;
const PLANTED = ['gap', 'silent', 'silent', 'changed', 'not in Protheus'];

export const CLOSING: Sample = {
  name: 'closing',
  async run(world) {
    const args = ['closing', '--since', HISTORY.since, '--until', HISTORY.until, '--json'];
    const { days } = JSON.parse(await wosk(world, args, NOT_WHOLE)) as Closing;
    const found = days.flatMap(({ findings }) => findings.map(({ kind }) => kind));
    if (!isEqual(found, PLANTED)) throw new WoskError(`it found ${found.join(', ') || 'nothing'}`);
    return 'four weeks have a gap, a silent shop, a changed cupom and one that Protheus lacks, as planned';
  },
};
