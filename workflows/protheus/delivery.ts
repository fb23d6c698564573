import type { DeliveryInput } from '../contract';
import { continueIfLong } from '../history';
import { failure, showDelivered } from './display';
import { Steps } from './steps';
import { Waits } from './waits';

/** Takes one record, such as a cupom, to Protheus. Completes on situação 2, and fails with the cause on a final 4. */
export async function protheusDelivery(input: DeliveryInput): Promise<void> {
  const waits = new Waits();
  const steps = new Steps(input.token, waits);

  for (;;) {
    const checked = await steps.check();
    const record = checked.kind === 'ready' ? await steps.claimAndPost(checked) : checked;

    // prettier-ignore
    switch (record.kind) {
      case 'lines missing':      await waits.for('lines', record); break;
      case 'cliente missing':    await waits.for('cliente', record); break;
      case 'origin missing':     await waits.for('origin', record); break;
      case 'dependency missing': await waits.for('dependency', record); break;
      case 'pending':
      case 'unreachable':        await waits.for('protheus', record); break;
      case 'awaiting callback':  await waits.for('callback', record); break;
      case 'sending':
      case 'outcome unknown':    await waits.for('evidence', record); break;
      case 'changed':            break;

      // A signal since the check may be an operator's retry, which no later run would hear.
      case 'failed':
      case 'not in the ledger':
        if (!waits.signalled) throw failure(record, input.token);
        break;
      case 'delivered':
        showDelivered(record);
        await steps.runFollowUps(record);
        if (!waits.signalled) return;
    }

    await steps.releaseIfAsked();
    await continueIfLong(input);
  }
}
