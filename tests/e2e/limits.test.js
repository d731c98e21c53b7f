// Requests far past the limits of docs/limits.md, to servers under a cap on memory and time.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { descriptor, envoyClient } from './support/envoy.js';
import { connect, request, shortener, startGateway, startRawServer, startUpstream, tempDir } from './support/index.js';
import { jwks, signer, startKeyServer } from './support/jwt.js';
import {
  cap,
  expectRefusals,
  head,
  HUGE,
  MIB,
  pour,
  raw,
  rule,
  startCapped,
  text,
  times,
  whole,
} from './support/limits.js';
import { API_TOKEN, ROOMY, startWithOwner } from './support/shortener.js';

const chunked = (line, ...headers) => `${head(line, 'Transfer-Encoding: chunked', ...headers)}\r\n`;
const CHUNK = `400\r\n${text(0x400)}\r\n`;

const HEADS = [
  ['an endless target', raw('GET /', 'a'), 414, /target is too long/],
  ['an endless header', raw(`${head('GET /')}X: `, 'a'), 431, /headers are too large/],
  ['header lines', raw(`${head('GET /')}${'X:\r\n'.repeat(15_000)}\r\n`), 431, /too many header lines/],
  ['names in Connection', raw(`${head('GET /', `Connection: ${'a,'.repeat(30_000)}a`)}\r\n`), 400, /too many options/],
];

const bodies = (line, ...headers) => [
  ['a declared body', raw(`${head(line, `Content-Length: ${HUGE}`, ...headers)}\r\n`, 'a'), 413, /body is too large/],
  ['endless chunks', raw(chunked(line, ...headers), CHUNK), 413, /body is too large/],
  ['an endless chunk extension', raw(`${chunked(line, ...headers)}1;`, 'a'), 400, /chunked body/],
  ['endless trailers', raw(`${chunked(line, ...headers)}0\r\n`, 'X: a\r\n'), 400, /chunked body/],
];

test('the gateway refuses a request past a size', async (t) => {
  const upstream = await startUpstream(t, (incoming, response) => incoming.resume().on('end', () => response.end()));
  const gateway = await startCapped(t, `max_body_bytes = ${MIB}`, ['--upstream', upstream.url]);
  await expectRefusals(t, gateway.url, gateway.request, [...HEADS, ...bodies('POST /')]);
});

test('a body that a rule reads is refused past a limit', async (t) => {
  const upstream = await startUpstream(t);
  const rules =
    rule('match = "/login"\nby = "field:name"', { name: 'login' }) +
    rule('match = "/chat"\ncost = "tokens"', { name: 'chat' });
  const gateway = await startCapped(t, `max_prompt_bytes = ${MIB}\n${rules}`, ['--upstream', upstream.url]);
  const endless = (line, type) => raw(`${chunked(line, `Content-Type: ${type}`)}1\r\n{\r\n`, CHUNK);
  const login = (type, body) => whole('/login', { headers: { 'Content-Type': type }, body });
  const boundary = text(201);
  const parts = `--${boundary}\r\nContent-Disposition: form-data; name="name"\r\n\r\nada\r\n--${boundary}--`;
  await expectRefusals(t, gateway.url, gateway.request, [
    ['an endless form', endless('POST /login', 'application/x-www-form-urlencoded'), 413, /too large/],
    ['an endless multipart form', endless('POST /login', 'multipart/form-data; boundary=B'), 413, /too large/],
    ['nesting', login('application/json', `${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`), 400, /malformed/],
    ['a boundary', login(`multipart/form-data; boundary=${boundary}`, parts), 400, /malformed/],
    ['an endless prompt', endless('POST /chat', 'application/json'), 413, /too large/],
  ]);
  assert.deepEqual(new Set(upstream.requests.map(({ url }) => url)), new Set(['/']));
});

test('a token past a limit makes a guest, and an endless set of keys is not taken', async (t) => {
  const keys = times(9, (at) => signer(`key${at}`));
  const server = await startKeyServer(t, jwks(...keys));
  const jwt = `[jwt]\nkeys = "${server.url}"\naudience = "our-api"`;
  const policy = `server = { threads = 1, forward_auth = true, max_header_bytes = ${MIB} }\n${jwt}\n${rule('', { limit: '"throttle:10|20,60"' })}`;
  const gateway = await startGateway(t, { cap, policy });
  await gateway.waitForLog(/fetched 9 keys/);
  const isUser = async (token) =>
    (await gateway.request('/', { headers: { Authorization: `Bearer ${token}` } })).headers['x-ratelimit-limit'] ===
    '20';
  const nested = Buffer.from(`{"alg":"ES256","a":${'['.repeat(12_000)}`).toString('base64url');
  for (const [name, token, cause] of [
    ['its size', keys[0].token({ sub: 'ada', padding: text(MIB / 2) }), /longer than 16 KiB/],
    ['nesting', `${nested}.e30.AAAA`, /not a signed JWT/],
    ['keys to try', keys[8].token({ sub: 'ada' }, { kid: undefined }), /signature/],
  ]) {
    await t.test(name, async () => {
      assert.equal(await isUser(token), false);
      await gateway.waitForLog(cause);
    });
  }

  server.answer = (_, response) => response.on('drain', () => response.write(text(MIB))).write(text(MIB));
  gateway.signal('SIGHUP');
  await gateway.waitForLog(/larger than 1024 KiB.* The last good ones stay/);
  assert.ok(await isUser(keys[8].token({ sub: 'ada' })));
});

test('a PROXY header past its size costs the connection', async (t) => {
  for (const [name, opening] of Object.entries({
    'version 1': 'PROXY UNKNOWN ',
    'version 2': '\r\n\r\n\0\r\nQUIT\n\x21\x11\xff\xff',
  })) {
    await t.test(name, async (t) => {
      const gateway = await startCapped(t, 'proxy_protocol = true\n[client]\ntrusted_proxies = "loopback"');
      const client = await connect(t, gateway.url);
      await pour(client, opening, 'a');
      assert.equal(await client.readToEnd(), '');
      await gateway.waitForLog(/PROXY header is malformed/);
    });
  }
});

test('the gateway gives up on a client or an upstream that never finishes', async (t) => {
  const upstream = await startRawServer(t, async (connection) => {
    if ((await connection.readUntil('\r\n\r\n')).startsWith('GET /endless')) {
      await pour(connection, 'HTTP/1.1 200 OK\r\nX: ', 'a');
    }
  });
  for (const [name, setting, send, status, message] of [
    ['half a head', 'header_timeout = "1s"', raw(head('GET /')), 408, /too long to arrive/],
    ['half a body', 'idle_timeout = "200ms"', raw(chunked('POST /') + CHUNK), 408, /too long to arrive/],
    ['a silent upstream', 'upstream_timeout = "200ms"', whole('/'), 504, /did not answer in time/],
    ["an upstream's endless head", '', whole('/endless'), 502, /response is malformed/],
  ]) {
    const gateway = await startCapped(t, setting, ['--upstream', upstream.url, '--admin', '127.0.0.1:0']);
    await expectRefusals(t, gateway.url, () => request(`${gateway.adminUrl}/healthz`), [[name, send, status, message]]);
  }
});

test('the decision API refuses a call past a limit, and spends nothing on it', async (t) => {
  const { apiUrl } = await startCapped(t, 'api = "127.0.0.1:0"');
  const call = { rule: 'r', key: 'k' };
  const peek = () => request(`${apiUrl}/v1/peek`, { json: call });
  const before = (await peek()).json();
  await expectRefusals(t, apiUrl, peek, [
    ...HEADS,
    ...bodies('POST /v1/take'),
    ['nesting', whole('/v1/take', { body: '['.repeat(250_000) }), 400, /too deep/],
    ['calls in a list', whole('/v1/take', { json: Array(10_000).fill(call) }), 422, /1 to 100 calls/],
    ['a name', whole('/v1/take', { json: { ...call, rule: text(250_000), limit: '1/1h' } }), 422, /255 bytes/],
    ['a limit', whole('/v1/take', { json: { ...call, limit: text(250_000) } }), 422, /100 bytes/],
    ['limits in a list', whole('/v1/take', { json: { ...call, limit: Array(10_000).fill('1/1h') } }), 422, /1 to 8/],
    ['a cost', whole('/v1/take', { json: { ...call, cost: HUGE } }), 422, /0 to 1000000000/],
    ['a hold', whole('/v1/take', { json: { ...call, ticket: true, hold: '61m' } }), 422, /"1ms" to "1h"/],
    ['a ticket', whole('/v1/settle', { json: { ticket: text(250_000) } }), 404, /unknown/],
    ['a settled cost', whole('/v1/settle', { json: { ticket: 't', cost: HUGE } }), 422, /0 to 1000000000/],
  ]);
  assert.deepEqual((await peek()).json(), before);
});

test("Envoy's service refuses a call past a limit", async (t) => {
  const { shouldRateLimit } = envoyClient(t, await startCapped(t, 'api = "127.0.0.1:0"'));
  const one = descriptor({ a: 'b' });
  for (const [name, descriptors, details] of [
    ['a message', [descriptor({ a: text(MIB / 2) })], /262144 bytes/],
    ['descriptors', Array(10_000).fill(one), /100 descriptors/],
    ['entries', [{ entries: Array(10_000).fill(one.entries[0]) }], /64 entries/],
  ]) {
    await t.test(name, async () => {
      await assert.rejects(shouldRateLimit({ domain: 'd', descriptors }), { details });
      assert.equal((await shouldRateLimit({ domain: 'd', descriptors: [one] })).overall_code, 'OK');
    });
  }
});

test('the admin listener refuses a request past a size', async (t) => {
  const { adminUrl } = await startCapped(t, 'admin = "127.0.0.1:0"');
  const endless = (line) => [line, raw(chunked(line, 'Content-Type: application/json'), CHUNK), 413, /too large/];
  const override = { limit: Array(1000).fill('1/1h') };
  await expectRefusals(t, adminUrl, () => request(`${adminUrl}/healthz`), [
    ...HEADS,
    ['a key', whole(`/api/rules/r/keys/${text(60_000)}`), 400, /1 to 1024 bytes/],
    ...['POST /api/bans', 'PUT /api/plans/user:1', 'POST /admin/look-up', 'POST /admin/let-in'].map(endless),
    ["a ban's key", whole('/api/bans', { json: { key: `user:${text(16_000)}` } }), 400, /1024 bytes/],
    ["a ban's reason", whole('/api/bans', { json: { key: 'user:1', reason: text(16_000) } }), 400, /256 bytes/],
    [
      'limits of an override',
      whole('/api/rules/r/keys/user:1/override', { method: 'PUT', json: override }),
      400,
      /\b8\b/,
    ],
    ['clients to let in', whole('/admin/let-in', { json: Array(10_000).fill({ key: 'user:1' }) }), 400, /up to 1000/],
  ]);
});

test('the shortener refuses a link past a limit, and stores nothing of it', async (t) => {
  const server = await startWithOwner(t, { cap, policy: `server.threads = 1\n${ROOMY}` });
  const create = (fields, options) => () => server.create(fields, options);
  await expectRefusals(t, server.url, () => server.api('/api/links'), [
    ...HEADS,
    ...bodies('POST /api/links', `Authorization: Bearer ${API_TOKEN}`),
    ['nesting', create({}, { body: '['.repeat(60_000) }), 400, /too deep/],
    ['a URL', create({ url: `https://example.com/${text(60_000)}` }), 422, /at most 8000 bytes/],
    ['a URL that grows when encoded', create({ url: `https://example.com/${'é'.repeat(3000)}` }), 422, /8000 bytes/],
    ['a code', create({ code: text(60_000) }), 422, /1 to 64/],
    ['a search', () => server.api(`/api/links?q=${text(60_000)}`), 422, /8000 bytes/],
    ['a title', create({ title: text(60_000) }), 422, /1000/],
  ]);
  assert.deepEqual((await server.api('/api/links')).json().links, []);
});

test("a token's name past its length is refused", async (t) => {
  const { code, stderr } = await shortener(['token', 'create', text(100_000)], { cap, cwd: tempDir(t) });
  assert.equal(code, 2, stderr);
  assert.match(stderr, /1 to 64 printable characters/);
});
