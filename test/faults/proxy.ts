import { connect, createServer, type Socket } from 'node:net';
import { listen, LOOPBACK } from '../../sandbox/ports';

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

const IDLE_MS = 20;

/** A TCP proxy on loopback that can refuse, fall silent, or close idle connections. */
export async function startProxy(target: () => { host?: string; port: number } | undefined) {
  const links = new Set<{ sockets: Socket[]; answeredAt?: number }>();
  let stalled = false;

  const server = createServer({ noDelay: true }, (client) => {
    const to = target();
    if (!to) return void client.destroy();
    const upstream = connect({ host: LOOPBACK, ...to, noDelay: true });
    const link = { sockets: [client, upstream], answeredAt: undefined };
    links.add(link);
    for (const [from, other] of [link.sockets, link.sockets.toReversed()]) {
      from.on('data', (bytes) => {
        link.answeredAt = from === upstream ? Date.now() : undefined;
        other.write(bytes);
      });
      from.on('error', () => other.destroy());
      from.on('close', () => (links.delete(link), other.end(), other.resume()));
      if (stalled) from.pause();
    }
  });
  const port = await listen(server);
  const sockets = () => [...links].flatMap((link) => link.sockets);

  return {
    port,
    /** Drops every connection and refuses new ones, as a server that restarts does. Gives how many it dropped. */
    cut() {
      const open = links.size;
      server.close();
      for (const socket of sockets()) socket.destroy();
      return open;
    },
    /** Passes no byte, and closes nothing. Gives how many connections it holds up. */
    stall() {
      stalled = true;
      for (const socket of sockets()) socket.pause();
      return links.size;
    },
    async mend() {
      stalled = false;
      for (const socket of sockets()) socket.resume();
      if (!server.listening) await listen(server, port);
    },
    closeIdle() {
      const idle = [...links].filter(({ answeredAt }) => answeredAt && Date.now() - answeredAt > IDLE_MS);
      for (const socket of idle.flatMap((link) => link.sockets)) socket.destroy();
      return idle.length;
    },
  };
}
