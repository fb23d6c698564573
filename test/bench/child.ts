import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

/** Starts one of the benchmark's scripts in a process of its own, and waits for its first message. */
export async function startChild(script, argument, env = {}) {
  const child = fork(join(__dirname, script), [JSON.stringify(argument)], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const ended = once(child, 'exit');
  const next = () =>
    Promise.race([once(child, 'message'), ended.then(() => Promise.reject(new Error(`${script} ended`)))]);
  const [hello] = await next();
  const ask = async (message) => (child.send(message), (await next())[0]);
  return { hello, ask, stop: () => (child.connected && child.disconnect(), ended) };
}

/** The child's side: `start` gives the first message, and the function that answers the later ones. */
export async function serveParent(start) {
  process.on('disconnect', () => process.exit());
  const { hello = {}, answer } = await start(JSON.parse(process.argv[2]));
  process.on('message', async (message) => process.send((await answer(message)) ?? {}));
  process.send(hello);
}
