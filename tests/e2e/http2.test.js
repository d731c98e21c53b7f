// What is particular to HTTP/2. over-http2.test.js runs the rules over it.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http2 from 'node:http2';
import { buffer, text } from 'node:stream/consumers';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { block, connectFrames, END_HEADERS, END_STREAM, frame, get, TYPE, word } from './support/frames.js';
import { defer, startGateway, startHoldingUpstream, startUpstream, tally, waitUntil } from './support/index.js';
import { times } from './support/limits.js';

const [PROTOCOL_ERROR, INTERNAL_ERROR, CANCEL] = [1, 2, 8];

function gatewayTo(t, upstream, settings = '', limit = '100000/1h') {
  return startGateway(t, { policy: `[server]\n${settings}`, args: ['--limit', limit, '--upstream', upstream.url] });
}

async function sessionTo(t, gateway) {
  const session = http2.connect(gateway.url).on('error', () => {});
  defer(t, () => session.destroy());
  await once(session, 'remoteSettings');
  return session;
}

const statusOf = async (stream) => (await once(stream.resume(), 'response'))[0][':status'];

test('100 streams of one connection get exactly the limit', async (t) => {
  const session = await sessionTo(t, await gatewayTo(t, await startUpstream(t), '', '7/1h first-hit'));
  assert.deepEqual(tally(await Promise.all(times(100, () => statusOf(session.request())))), { 200: 7, 429: 93 });
});

test('the upstream gets HTTP/1.1, with one Host, one Cookie and a framed body', async (t) => {
  const upstream = await startUpstream(t);
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  const cookies = [
    ['cookie', 'a=1'],
    ['x-forwarded-for', '203.0.113.7'],
    ['cookie', 'b=2'],
    ['host', 'A'],
    ['te', 'trailers'],
  ];
  client.send(frame(TYPE.headers, END_HEADERS, 1, block({ ':method': 'POST', ':path': '/a?b' }, cookies)));
  const seen = await waitUntil(() => upstream.requests[0]);
  client.send(
    frame(TYPE.data, 0, 1, 'GET / HTTP/1.1\r\n\r\n'),
    frame(TYPE.headers, END_STREAM | END_HEADERS, 1, '\0\x01x\x01y'),
  );
  assert.equal(await client.outcome(1), 'ok');
  assert.deepEqual(
    [seen.httpVersion, seen.url, seen.body, seen.trailers],
    ['1.1', '/a?b', 'GET / HTTP/1.1\r\n\r\n', {}],
  );
  assert.deepEqual(
    seen.rawHeaders.join(' '),
    'Host A cookie a=1; b=2 X-Forwarded-For 127.0.0.1 X-Forwarded-Proto http X-Forwarded-Host A Transfer-Encoding chunked',
  );
});

test('a request that would be ambiguous as HTTP/1.1 costs its stream, and never reaches the upstream', async (t) => {
  const upstream = await startUpstream(t);
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  const post = (fields, body) => (id) => [
    frame(TYPE.headers, END_HEADERS, id, block({ ':method': 'POST' }, fields)),
    frame(TYPE.data, END_STREAM, id, body),
  ];
  const head =
    (pseudo, ...fields) =>
    (id) => [get(id, pseudo, fields)];
  let id = 1;
  for (const [what, frames] of Object.entries({
    'a line break in a value': head({}, ['x', 'a\r\nTransfer-Encoding: chunked']),
    'a bare LF in a value': head({}, ['x', 'a\nb: c']),
    'a NUL in a value': head({}, ['x', 'a\0b']),
    'a colon in a name': head({}, ['content-length: 5\r\nx', 'y']),
    'a space in a name': head({}, ['content-length ', '5']),
    'a capital in a name': head({}, ['Transfer-Encoding', 'chunked']),
    'a request in the method': head({ ':method': 'GET /admin HTTP/1.1\r\nx:' }),
    'a space in the path': head({ ':path': '/a HTTP/1.1' }),
    'a URL for a path': head({ ':path': 'http://b/' }),
    'a URL for a path, under another scheme': head({ ':scheme': 'x', ':path': 'http://b/' }),
    'a URL in the scheme': head({ ':scheme': 'http://b/?' }),
    'a user in the authority': head({ ':authority': 'b@a' }),
    'two hosts': head({}, ['host', 'b']),
    'two paths': head({}, [':path', '/b']),
    Connection: head({}, ['connection', 'x-forwarded-for']),
    'an upgrade': head({}, ['upgrade', 'h2c']),
    'a tunnel that is no WebSocket': head({ ':method': 'CONNECT', ':protocol': 'h2c' }),
    'a length and no body': head({}, ['content-length', '5']),
    'a transfer coding': post([['transfer-encoding', 'chunked']], '0\r\n\r\n'),
    'two lengths': post(
      [
        ['content-length', '1'],
        ['content-length', '2'],
      ],
      'ab',
    ),
    'a body over its length': post([['content-length', '1']], 'aGET / HTTP/1.1\r\n\r\n'),
    'a body under its length': post([['content-length', '9']], 'a'),
    'a body of length 0': post([['content-length', '0']], 'GET / HTTP/1.1\r\n\r\n'),
  })) {
    client.send(...frames(id));
    assert.match(await client.outcome(id), new RegExp(`^reset ${PROTOCOL_ERROR}$|"errors"`), what);
    id += 2;
  }
  client.send(get(id));
  assert.equal(await client.outcome(id), 'ok');
  assert.equal(upstream.requests.length, 1);
});

test('a body that later outgrows its length never arrives whole', async (t) => {
  const upstream = await startUpstream(t);
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  const head = (id, length) =>
    frame(TYPE.headers, END_HEADERS, id, block({ ':method': 'POST' }, [['content-length', length]]));
  client.send(head(1, '0'), head(3, '2'), frame(TYPE.data, 0, 3, 'ab'));
  const seen = await waitUntil(() => upstream.requests[0]);
  client.send(frame(TYPE.data, END_STREAM, 1, 'c'), frame(TYPE.data, END_STREAM, 3, 'c'));
  assert.deepEqual([await client.outcome(1), await client.outcome(3)], Array(2).fill(`reset ${PROTOCOL_ERROR}`));
  await waitUntil(() => seen.socket.destroyed);
  assert.deepEqual([upstream.requests.length, seen.complete], [1, false]);
});

test('a client that is being served may ping and cancel without end', async (t) => {
  const client = await connectFrames(
    t,
    (await gatewayTo(t, await startUpstream(t), 'refusal_log_rate = 0', '0/1h')).url,
  );
  for (let id = 1; id < 3000; id += 200) {
    const ids = times(100, (at) => id + 2 * at);
    client.send(
      frame(TYPE.window, 0, 0, word(9000)),
      ...ids.flatMap((each) => [get(each), frame(TYPE.ping, 0, 0, '12345678')]),
    );
    assert.match(await client.outcome(ids.at(-1)), /Too many requests/);
  }
});

test('a head that is too large gets 431, and the connection goes on', async (t) => {
  const client = await connectFrames(t, (await gatewayTo(t, await startUpstream(t), 'max_header_bytes = 1024')).url);
  client.send(get(1, {}, [['x', 'a'.repeat(1100)]]), get(3, { ':path': '/'.repeat(1100) }), get(5));
  assert.match(await client.outcome(1), /headers are too large/);
  assert.match(await client.outcome(3), /target is too long/);
  assert.equal(await client.outcome(5), 'ok');
});

test('silence costs the connection, and a stall its stream', async (t) => {
  const upstream = await startUpstream(
    t,
    ({ url }, response) => url === '/large' && response.end(Buffer.alloc(1 << 20)),
  );
  const gateway = await gatewayTo(t, upstream, 'header_timeout = "1s"\nidle_timeout = "1s"');
  const [silent, halfSent, unread, unsent] = await Promise.all(times(4, () => connectFrames(t, gateway.url)));
  halfSent.send(frame(TYPE.headers, 0, 1, block()));
  unread.send(get(1, { ':path': '/large' }));
  unsent.send(frame(TYPE.headers, END_HEADERS, 1, block({ ':method': 'POST' })));
  assert.equal(await unread.outcome(1), `reset ${CANCEL}`);
  assert.match(await unsent.outcome(1), /took too long/);
  await Promise.all([silent, halfSent, unread, unsent].map((client) => client.untilClosed()));
});

test('large bodies pass both ways at once, beside a stream that is not being read', async (t) => {
  const upstream = await startUpstream(t, (incoming, response) => incoming.pipe(response));
  const session = await sessionTo(t, await gatewayTo(t, upstream));
  session.setLocalWindowSize(1 << 24);
  const body = randomBytes(3 << 20);
  const post = () => session.request({ ':method': 'POST' }).end(body);
  const paused = post();
  const digest = (bytes) => createHash('sha256').update(bytes).digest('hex');
  for (const echoed of await Promise.all([buffer(post()), buffer(post())])) assert.equal(digest(echoed), digest(body));
  assert.equal(digest(await buffer(paused)), digest(body));
});

/** A client that has asked for endless downloads, with windows that never hold it back. */
async function startDownloads(t, count) {
  const piece = Buffer.alloc(1 << 18);
  const upstream = await startUpstream(t, ({ url }, response) => {
    if (url === '/endless') response.on('drain', () => response.write(piece)).write(piece);
    else response.end('ok');
  });
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  const widen = (id) => frame(TYPE.window, 0, id, word(1 << 30));
  client.send(widen(0), ...times(count, (at) => [get(2 * at + 1, { ':path': '/endless' }), widen(2 * at + 1)]).flat());
  return { upstream, client };
}

test('downloads that fill the connection do not hold up the next request', async (t) => {
  const { upstream, client } = await startDownloads(t, 24);
  client.socket.pause();
  let written = -1;
  const { socket } = await waitUntil(() => upstream.requests[23]);
  await waitUntil(() => written === (written = socket.bytesWritten), 'the buffers to fill');
  client.send(get(99));
  for (let read = 0; upstream.requests.length === 24; await sleep(1)) {
    read += client.socket.read()?.length ?? 0;
    assert.ok(read < 16 << 20, 'the request still waits');
  }
});

test("a client may give back its window in small steps, as Go's does", async (t) => {
  const { client } = await startDownloads(t, 1);
  let credited = 0;
  const steps = times(4, () => [0, 1].map((id) => frame(TYPE.window, 0, id, word(4096)))).flat();
  client.socket.on('data', () => {
    for (; credited < client.frames.length; credited++) client.send(...steps);
  });
  await waitUntil(() => credited > 1000 || client.socket.destroyed);
  client.send(frame(TYPE.reset, 0, 1, word(CANCEL)), get(3));
  assert.ok(!client.frames.some(({ type }) => type === TYPE.goAway));
  assert.equal(await client.outcome(3), 'ok');
});

test('an upstream that accepts an upload before it is over still gets the rest, though the client then leaves', async (t) => {
  const upstream = await startUpstream(t, (_, response) => response.writeHead(202).end());
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  let received = '';
  upstream.server.on('connection', (socket) => socket.on('data', (bytes) => (received += bytes)));
  client.send(frame(TYPE.headers, END_HEADERS, 1, block({ ':method': 'PUT' }, [['content-length', '4']])));
  await client.outcome(1);
  client.send(frame(TYPE.data, END_STREAM, 1, 'rest'), frame(TYPE.goAway, 0, 0, Buffer.alloc(8)));
  await waitUntil(() => received.endsWith('\r\n\r\nrest'));
  await client.untilClosed();
});

test('a response that is cut short resets its stream after what came of it', async (t) => {
  const upstream = await startHoldingUpstream(t);
  const client = await connectFrames(t, (await gatewayTo(t, upstream)).url);
  client.send(get(1, { ':path': '/stream' }));
  await waitUntil(() => client.frames.some(({ payload }) => String(payload) === 'first'));
  upstream.held[0].socket.destroy();
  assert.equal(await client.outcome(1), `reset ${INTERNAL_ERROR}`);
});

test('a 200 to a WebSocket is no tunnel, and the client is not told that it is', async (t) => {
  const session = await sessionTo(t, await gatewayTo(t, await startUpstream(t)));
  assert.equal(await statusOf(session.request({ ':method': 'CONNECT', ':protocol': 'websocket', ':path': '/' })), 502);
});

test('a stop takes requests until the client has heard of it', async (t) => {
  const gateway = await gatewayTo(t, await startUpstream(t));
  const client = await connectFrames(t, gateway.url);
  await waitUntil(() => client.frames.length > 0);
  gateway.signal('SIGTERM');
  const ping = await waitUntil(() => client.frames.find(({ type }) => type === TYPE.ping));
  assert.equal(client.frames.at(-2).type, TYPE.goAway);
  await sleep(400);
  client.send(get(1), frame(TYPE.ping, 1, 0, ping.payload));
  assert.equal(await client.outcome(1), 'ok');
  assert.equal((await gateway.wait()).code, 0);
});

test('a stop warns the client, and finishes what is in flight', async (t) => {
  const upstream = await startHoldingUpstream(t);
  const gateway = await gatewayTo(t, upstream);
  const session = await sessionTo(t, gateway);
  const answer = text(session.request({ ':path': '/hold' }));
  const held = await waitUntil(() => upstream.held[0]);
  const stopped = gateway.stop();
  assert.equal((await once(session, 'goaway'))[0], 0);
  held.end('late');
  assert.equal(await answer, 'late');
  assert.equal((await stopped).code, 0);
});
