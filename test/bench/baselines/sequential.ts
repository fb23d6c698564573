/** The specifications read literally: one row at a time, with queries for each cupom. */
import { serveParent } from '../child';
import { openSteps } from './steps';

void serveParent(async () => {
  const { capture, deliver } = await openSteps();
  async function answer({ service }) {
    const tokens = [];
    await capture(service, (page) => tokens.push(...page), service === 'ProtheusCupomFiscal' ? 1 : undefined);
    for (const token of tokens) await deliver(service, token);
  }
  return { answer };
});
