import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const { markSending, checkCliente, checkOrigins, post, record } = proxyActivities({ startToCloseTimeout: '1m' });

export async function textbookCupom(token) {
  let outcome;
  setHandler(defineSignal('callback'), (given?) => void (outcome = given));
  const content = await markSending(token);
  await checkCliente(content);
  await checkOrigins(content);
  const sent = await post('ProtheusCupomFiscal', content);
  await record(token, sent);
  if (sent.verdict.situacao !== 5) return;
  await condition(() => outcome !== undefined, '24h');
  await record(token, outcome);
}
