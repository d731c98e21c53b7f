// HTTP/2 clients past the limits of docs/limits.md, to a gateway under a cap on memory and time.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { block, connectFrames, END_HEADERS, END_STREAM, frame, get, TYPE, word } from './support/frames.js';
import { startGateway, startHoldingUpstream, waitUntil } from './support/index.js';
import { cap, openStreams, rule, startCapped, text, times } from './support/limits.js';

const [CANCEL, ENHANCE_YOUR_CALM] = [8, 11];

test('a flood costs its own connection only', async (t) => {
  const upstream = await startHoldingUpstream(t);
  const gateway = await startCapped(t, '', ['--upstream', upstream.url]);
  const bystander = await connectFrames(t, gateway.url);
  const upload = (id) => frame(TYPE.headers, END_HEADERS, id, block({ ':method': 'POST', ':path': '/hold' }));
  const unfinishedHead = frame(TYPE.headers, 0, 1, block());
  const field = block({}, [['x', text(16_000)]]).subarray(block().length);
  const indexedField = Buffer.concat([Buffer.from([0x40, 1, 120, 127, 0xa1, 0x1e]), Buffer.alloc(4000, 97)]);
  const itsRepeats = Buffer.concat([block(), indexedField, Buffer.alloc(9000, 0xbe)]);
  const flood = (make) => times(10_000, (at) => make(2 * at + 1)).flat();
  let bystandersId = -1;
  for (const [name, frames, code] of [
    ['requests at once', flood(upload)],
    ['resets', flood((id) => [get(id), frame(TYPE.reset, 0, id, word(CANCEL))])],
    ['provoked resets', flood((id) => get(id, {}, [['connection', 'x']]))],
    ['pings', flood(() => frame(TYPE.ping, 0, 0, '12345678')), ENHANCE_YOUR_CALM],
    ['settings', flood(() => frame(TYPE.settings, 0, 0))],
    ['priorities', flood((id) => frame(TYPE.priority, 0, id, Buffer.alloc(5))), ENHANCE_YOUR_CALM],
    ['window updates', flood(() => frame(TYPE.window, 0, 0, word(1))), ENHANCE_YOUR_CALM],
    ['empty data', [upload(1), ...flood(() => frame(TYPE.data, 0, 1))], ENHANCE_YOUR_CALM],
    ['empty continuations', [unfinishedHead, ...flood(() => frame(TYPE.more, 0, 1))]],
    ['full continuations', [unfinishedHead, ...Array(100).fill(frame(TYPE.more, 0, 1, field))]],
    ['one field over and over', [frame(TYPE.headers, END_STREAM | END_HEADERS, 1, itsRepeats)], ENHANCE_YOUR_CALM],
    ['nonsense', [Buffer.alloc(100, 0xff)]],
  ]) {
    await t.test(name, async (t) => {
      const client = await connectFrames(t, gateway.url);
      client.send(...frames);
      await client.untilClosed();
      if (code) assert.equal(client.frames.at(-1).payload.readUInt32BE(4), code);
      bystander.send(get((bystandersId += 2)));
      assert.equal(await bystander.outcome(bystandersId), 'ok');
    });
  }
  assert.ok(upstream.requests.length < 300, `${upstream.requests.length} requests were passed on`);
});

test("a client's streams leave connections to the upstream for the others", async (t) => {
  const upstream = await startHoldingUpstream(t);
  const policy = `server.threads = 2\nserver.upstream_timeout = "1h"\nclient.trusted_proxies = "loopback"\n${rule()}`;
  // That leaves 147 for clients, of which HTTP/2 shares 110.
  const gateway = await startGateway(t, { cap, openFiles: 256, policy, args: ['--upstream', upstream.url] });
  const hold = async (count, address) => {
    const before = upstream.held.length;
    const answers = await openStreams(t, gateway.url, count, { ':path': '/hold', 'x-forwarded-for': address });
    await gateway.until(() => upstream.held.length - before + answers.length === count, 'each to be held or refused');
    return Object.assign(answers, { held: upstream.held.length - before });
  };

  const first = await hold(300, '2001:db8::1');
  assert.ok(first.held === 55 || first.held === 56, `${first.held} are held`); // Two threads may claim at once.
  assert.equal(first[0].status, 503);
  assert.match(first[0].body, /too many requests open at once/);
  await gateway.waitForLog(/2001:db8::1 has used up its share .*ulimit -n/);
  assert.equal((await hold(1, '2001:db8::2')).held, 0);
  assert.equal((await gateway.request()).status, 200);
  // One address in 4,096 has the same share by chance.
  assert.ok((await hold(20, '203.0.113.7')).held === 20 || (await hold(20, '203.0.113.8')).held === 20);

  upstream.held.splice(0, first.held).forEach((response, at) => (at % 2 ? response.end() : response.destroy()));
  await waitUntil(() => first.length === 300);
  assert.equal((await hold(40, '2001:db8::1')).held, 40);
});
