import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { judgeIlli } from '../../activities/illi/reply';
import { HttpClient } from '../../activities/platform/http';
import { listen, LOOPBACK } from '../../sandbox/ports';

/** Posts to a server that writes these bytes and then keeps the connection open. */
async function answeredWith(head, body = '') {
  const server = createServer((socket) => {
    socket.on('error', () => undefined);
    socket.once('data', () =>
      socket.write(Buffer.concat([Buffer.from(`HTTP/1.1 ${head}\r\n\r\n`), Buffer.from(body)])),
    );
  });
  const url = `http://${LOOPBACK}:${await listen(server)}/`;
  const client = new HttpClient({ timeoutMs: 1000, charset: 'utf-8', keepAlive: true });
  try {
    return await client.send({ method: 'POST', url, body: '{}' });
  } finally {
    client.close();
    server.close();
  }
}

test.concurrent.each([
  ['a body with no length that never ends', '200 OK', '{"success":true}'],
  ['a switch of protocol', '101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c', ''],
])(
  'D3 %s is lost by the deadline',
  async (_, head, body) => expect(await answeredWith(head, body)).toMatchObject({ kind: 'lost' }),
  15_000,
);

test('a reply of more than a megabyte is lost', async () => {
  expect(await answeredWith('200 OK\r\nContent-Length: 2000000', ' '.repeat(2_000_000))).toMatchObject({
    kind: 'lost',
  });
});

test('D3 a request that ends before it has a connection is unsent, and is not written later', async () => {
  let received = 0;
  const server = createServer((socket) => socket.on('error', () => undefined).on('data', () => received++));
  const url = `http://${LOOPBACK}:${await listen(server)}/`;
  const client = new HttpClient({ timeoutMs: 1000, keepAlive: false });
  const stop = new AbortController();
  const exchange = client.send({ method: 'POST', url, body: '{}', signal: stop.signal });
  stop.abort();
  expect(await exchange).toMatchObject({ kind: 'unsent' });
  await sleep(200);
  client.close();
  server.close();
  expect(received).toBe(0);
});

test.each([500, 501, 507, 522, 302, 401, 407, 429])(
  'D5 a %i is never about the record, whatever its body',
  (status) => {
    const text = '{"success":false,"message":"CEP inválido"}';
    expect(judgeIlli({ kind: 'reply', status, contentType: '', text }, String)).toMatchObject({
      cause: 'unreachable',
      message: expect.stringContaining('CEP inválido'),
    });
  },
);
