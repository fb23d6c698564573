/** Temporal as its tutorials teach it: a workflow for each record, an activity for each step, default options. */
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import { judgeCallback } from '../../../activities/protheus/reply';
import { timestamp } from '../../../activities/platform/time';
import { serveParent } from '../child';
import { openSteps } from './steps';

void serveParent(async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
  const { context, steps, capture } = await openSteps();
  const address = process.env.TEMPORAL_ADDRESS;
  const client = new Client({ connection: await Connection.connect({ address }) });

  // Kept in memory, which spares this baseline a table. A callback may come before its POST's reply is read.
  const tickets = new Map();
  const meet = (ticket, half) => {
    const { token, outcome } = tickets.set(ticket, { ...tickets.get(ticket), ...half }).get(ticket);
    return token && outcome ? client.workflow.getHandle(token).signal('callback', outcome) : undefined;
  };
  const record = async (token, sent) => {
    await steps.record(token, sent);
    if (sent.verdict.zbId) await meet(`${sent.verdict.zbFilial}/${sent.verdict.zbId}`, { token });
  };
  createServer(async (request, response) => {
    const body = (await json(request)) as Record<string, string>;
    const verdict = judgeCallback(
      JSON.stringify(body),
      { doc: '', filial: '', subjects: [] },
      context.settings.PROTHEUS_CONTRACT,
    );
    const outcome = { verdict, reply: JSON.stringify(body), status: null, startedAt: timestamp(), durationMs: 0 };
    await meet(`${body.ZB_FILIAL}/${body.ZB_ID}`, { outcome });
    response.end('{}');
  }).listen(context.settings.HTTP_PORT, '127.0.0.1');

  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue: 'textbook',
    workflowsPath: require.resolve('./textbook-workflow'),
    activities: { ...steps, record },
  });
  void worker.run();

  const limit = pLimit(8);
  const start = (token) =>
    client.workflow.start('textbookCupom', { taskQueue: 'textbook', workflowId: token, args: [token] });
  const answer = async ({ service }) =>
    void (await capture(service, (tokens) => Promise.all(tokens.map((token) => limit(start, token)))));
  return { answer };
});
