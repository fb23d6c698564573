/** A job for each record, on a Redis with its append-only file. */
import { spawn } from 'node:child_process';
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { freePort } from '../../../sandbox/ports';
import { serveParent } from '../child';
import { openSteps } from './steps';

void serveParent(async ({ folder }) => {
  const { context, capture, deliver } = await openSteps();
  const port = await freePort();
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--dir', folder, '--appendonly', 'yes', '--save', ''];
  const redis = spawn('redis-server', options, { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => redis.kill('SIGKILL'));
  await new Promise((ready) => redis.stdout.on('data', (text) => /Ready to accept/.test(text) && ready(true)));

  const connection = new Redis({ host: '127.0.0.1', port, maxRetriesPerRequest: null });
  const queue = new Queue('records', { connection, defaultJobOptions: { attempts: 5, removeOnComplete: true } });
  // Twice the cap on requests, which `post` keeps, so that the destination is not idle while a job is recorded.
  new Worker('records', ({ name, data }) => deliver(name, data), {
    connection,
    concurrency: 2 * context.settings.ILLI_CONCURRENCY,
  });
  const answer = async ({ service }) =>
    void (await capture(service, (tokens) =>
      queue.addBulk(tokens.map((data) => ({ name: service, data, opts: { jobId: data } }))),
    ));
  return { answer };
});
