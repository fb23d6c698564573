/** How the commands tell of a closing's findings, and what to do about each. */
import { isJump } from '../../activities/services/protheus-cupom-fiscal';
import type { Finding, PlacedFinding } from '../operations/closing/result';
import { counted } from './output';
import { stateName } from './queue-words';

export function subjectOf(finding: Finding): string {
  if (finding.kind === 'silent') return `no sale, where about ${finding.usual} are usual`;
  if (finding.kind !== 'gap') return `cupom ${finding.cupom}, R$ ${finding.amount ?? '?'}`;
  const { serie, first, last } = finding;
  const numbers = first === last ? `number ${first}` : `${counted(last - first + 1, 'number')}, ${first} to ${last}`;
  return `série ${serie} lacks ${numbers}`;
}

export function nameOf(finding: Finding): string {
  if (finding.kind === 'undelivered') return stateName(finding);
  if (finding.kind === 'gap') return isJump(finding) ? 'gap (a jump)' : 'gap';
  return finding.kind === 'silent' ? 'silent shop' : finding.kind;
}

export function nextStepOf(finding: PlacedFinding): string {
  const [day, branch] = [`--day ${finding.day}`, `--branch ${finding.branch}`];
  const dismiss = (what: string) => `wosk dismiss ${what} --reason TEXT`;
  switch (finding.kind) {
    case 'not captured':
      return 'The next capture takes it. If this lasts, see: wosk status';
    case 'before start date':
      return `Capture leaves it out. To send it: wosk capture ProtheusCupomFiscal ${finding.cupom}`;
    case 'flagged':
      return `Whoever flagged it in LINX may have posted it. If nobody did, see: wosk takeover --since ${finding.day}`;
    case 'undelivered':
      return `See why, and what to do: wosk queue show ${finding.token}`;
    case 'not yet in Protheus':
      return 'It has just been delivered, and the view may lag. Close the day again later.';
    case 'not in Protheus':
      return `Look for it in Protheus. If it is not there: wosk queue retry ${finding.token} --force`;
    case 'changed':
    case 'left LINX':
      return `Mend it in LINX, or in Protheus and then: ${dismiss(finding.token)}`;
    case 'gap':
      return `Ask the shop. If no sale was lost: ${dismiss(`--gap ${finding.first} ${day} ${branch}`)}`;
    case 'silent':
      return `Ask the shop. If it was shut: ${dismiss(`--silent ${day} ${branch}`)}`;
  }
}
