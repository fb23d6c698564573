import { commandFor, type Trouble } from '../../activities/health/trouble';
import { ageOf, epochOf, span } from '../../activities/platform/time';
import { counted, grouped } from './output';
import { STATE_NAMES } from './queue-words';

/** What a trouble is and what to do about it, for an operator. Its command follows. */
function inEnglish(trouble: Trouble): string {
  const items = 'count' in trouble ? counted(trouble.count, 'item') : '';
  const age = 'since' in trouble ? ageOf(trouble.since) : '';
  switch (trouble.kind) {
    case 'ledger down':
      return 'LEDGER DOWN: nothing is captured or sent until it answers.';
    case 'temporal down':
      return 'TEMPORAL DOWN: the workers cannot reach it, so nothing is captured or sent. They go on when it answers.';
    case 'no worker':
      return `NO WORKER: none is running with the role ${trouble.roles.join(', ')} for ${trouble.services.join(', ')}.`;
    case 'ledger behind':
      return 'LEDGER BEHIND: it lacks POSTs that Temporal has seen, as after a restore or a copy. Nothing is posted to Protheus until it is settled.';
    case 'held':
    case 'branch held': {
      const who = trouble.kind === 'held' ? '' : ` for ${trouble.branches.join(', ')}`;
      const wait = span(epochOf(trouble.trialAt) - Date.now());
      return `HELD: ${trouble.destination} has given no verdict${who} for ${age} (${trouble.detail}). The next trial goes in ${wait}, or at once when resumed.`;
    }
    case 'paused':
      return `PAUSED: nothing is sent to ${trouble.destination} until it is resumed.`;
    case 'capture paused':
      return 'CAPTURE PAUSED: its Schedule is paused in Temporal, so nothing new is read from LINX.';
    case 'capture failed':
      return `CAPTURE PROBLEM: ${trouble.detail}`;
    case 'flag refused':
      return `FLAG REFUSED: sending goes on, but each cycle reads the same records again. Mend the statement or its rights. ${trouble.detail}`;
    case 'capture stalled':
      return `CAPTURE STALLED: no cycle has finished for ${age}. ${trouble.detail ?? ''}`.trim();
    case 'no capture yet':
      return 'NO CAPTURE YET: the first cycle has not finished.';
    case 'callbacks not understood':
      return `CALLBACKS NOT UNDERSTOOD: ${grouped(trouble.count)} stored. Mend PROTHEUS_CONTRACT and restart the workers, which judge them again.`;
    case 'view not believed':
      return "VIEW NOT BELIEVED: Protheus's view lists none of what was delivered, so force nothing on its word. Mend it, then reconcile.";
    case 'flagged':
      return `FLAGGED: ${counted(trouble.count, 'record')} flagged in LINX, and not in the ledger. Another program may have posted them. Nothing posts them until they are taken over.`;
    case 'discrepancies': {
      const kinds = Object.entries(trouble.byKind).map(([kind, count]) => `${grouped(count)} ${kind}`);
      return `DISCREPANCIES: ${kinds.join(', ')}. Nothing posts them again by itself. Check each in Protheus, then dismiss it, or post it again with "wosk queue retry ITEM --force".`;
    }
    case 'errors':
      return `ERRORS: ${items} in error. Mend and retry them, or dismiss those that will never be sent.`;
    case 'slow':
      return `SLOW: ${items} sent over a minute ago, and ${trouble.destination} has not answered. It may hang.`;
    case 'unanswered':
      return `UNANSWERED: ${items} got no verdict from ${trouble.destination}. They are tried again by themselves.`;
    case 'backlog':
      return `BACKLOG: ${items} pending, the oldest for ${age}.`;
    case 'stuck':
      return `STUCK: ${items} in the state ${STATE_NAMES[trouble.situacao]}, the oldest for ${age}.`;
    case 'follow-ups failing':
      return `FOLLOW-UPS FAILING: LINX keeps refusing ${counted(trouble.count, 'statement')}. Mend the statement, and they run again.`;
    case 'report not mailed':
      return 'REPORT NOT MAILED: the last try missed a recipient.';
  }
}

export type WordedTrouble = Trouble & { text: string; command: string };

export const worded = (trouble: Trouble): WordedTrouble => ({
  ...trouble,
  text: inEnglish(trouble),
  command: commandFor(trouble),
});
