import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Starts listening and gives the port. Port 0 takes a free one. */
export async function listen(server: Server, port = 0, host = LOOPBACK): Promise<number> {
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

/** A port for a program that cannot pick its own. It fails if the `wanted` one is taken. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer();
  const port = await listen(server, wanted);
  await once(server.close(), 'close');
  return port;
}
