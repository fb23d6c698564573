import { createServer } from 'node:net';
import { gzipSync } from 'node:zlib';
import { HttpClient, redacted } from '../../activities/platform/http';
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
  ['a compressed body that never ends', '200 OK\r\nContent-Encoding: gzip', gzipSync('{"success":true}')],
  ['a switch of protocol', '101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c', ''],
])(
  'D3 %s is lost by the deadline',
  async (_, head, body) => expect(await answeredWith(head, body)).toMatchObject({ kind: 'lost' }),
  15_000,
);

test('the size cap counts a compressed reply as it unpacks', async () => {
  const body = gzipSync(' '.repeat(2_000_000));
  const head = `200 OK\r\nContent-Encoding: gzip\r\nContent-Length: ${body.length}`;
  expect(await answeredWith(head, body)).toMatchObject({ kind: 'lost' });
});

test('D4 a secret that holds another is taken out whole', () => {
  expect(redacted('senha-forte-2', ['senha-forte', 'senha-forte-2'])).toBe('***');
});
