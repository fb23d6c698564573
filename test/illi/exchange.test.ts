import { createServer } from 'node:net';
import { gzipSync } from 'node:zlib';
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
