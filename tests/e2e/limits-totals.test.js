// More of each thing than docs/limits.md lets a process hold, in a server under a cap on memory and time.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connect, request, startGateway, startRedis, startUpstream, waitUntil } from './support/index.js';
import { CAPPED_ONLY, head, MIB, openStreams, rule, text, times } from './support/limits.js';
import { operatorOf } from './support/operator.js';

/** Getting as far as these limits takes time too. Under the cap, a buffer may count for twice what it holds. */
const capOf = (mebibytes) => ({ bytes: mebibytes * MIB, cpuSeconds: 20 });

const QUEUE = '[[rule]]\nname = "queue"\nby = "query:key"\nin_flight = 1\ndelay = "1h"\n';

/** Once `occupy` has taken a key's one place, its requests wait for as long as the test lasts. */
async function startQueueing(t, mebibytes, otherRules = '') {
  const upstream = await startUpstream(t, (incoming, response) => {
    if (!incoming.url.startsWith('/hold')) incoming.resume().on('end', () => response.end());
  });
  const policy = `
    server = { threads = 1, admin = "127.0.0.1:0", max_inspected_bytes = ${16 * MIB}, upstream_timeout = "1h", shutdown_timeout = "100ms" }
    ${QUEUE}${otherRules}`;
  const gateway = await startGateway(t, { cap: capOf(mebibytes), policy, args: ['--upstream', upstream.url] });
  const occupy = async (key) => {
    (await connect(t, gateway.url)).write(`${head(`GET /hold?key=${key}`)}\r\n`);
    await gateway.until(() => upstream.requests.at(-1)?.url === `/hold?key=${key}`, 'the place to be taken');
  };
  const waiting = async () =>
    Number((await request(`${gateway.adminUrl}/metrics`)).body.match(/^throttle_waiting\S* (\d+)/m)?.[1]);
  return Object.assign(gateway, { occupy, waiting });
}

test('a request is refused at once when its queue is full, or all are', async (t) => {
  const gateway = await startQueueing(t, 256);
  const send = async (count, key) => {
    await gateway.occupy(key);
    return openStreams(t, gateway.url, count, { ':path': `/?key=${key}` });
  };
  const answers = [await send(1100, 'first')];
  const untilSettled = (sent) =>
    gateway.until(async () => answers.flat().length + (await gateway.waiting()) === sent, 'each to wait or be refused');
  await untilSettled(1100);
  assert.equal(await gateway.waiting(), 1000);

  await t.test('all queues', CAPPED_ONLY, async () => {
    for (let key = 0; key < 10; key++) answers.push(await send(1000, key));
    await untilSettled(11_100);
    assert.ok((await gateway.waiting()) <= 10_000);
  });
  assert.deepEqual(new Set(answers.flat().map(({ status }) => status)), new Set([429]));
  assert.equal((await gateway.request('/?key=another')).status, 200);
});

/** Clients that have each sent a head and `body`, or have been answered first. */
async function upload(t, url, count, lines, body) {
  const clients = [];
  while (clients.length < count) {
    const client = await connect(t, url);
    client.write(`${lines}\r\n`);
    await new Promise((done) => client.socket.write(body, done));
    clients.push(client);
  }
  return clients;
}

const answered = (clients) => clients.filter(({ received }) => received.endsWith('}'));

test('bodies that have been read wait only while there is memory for them', CAPPED_ONLY, async (t) => {
  const gateway = await startQueueing(t, 800, rule('by = "field:name"'));
  const form = { 'Content-Type': 'application/x-www-form-urlencoded' };
  const body = Buffer.from('name=ada&pad='.padEnd(8 * MIB, 'a'));
  const lines = head('POST /?key=k', `Content-Type: ${form['Content-Type']}`, `Content-Length: ${body.length}`);
  const post = async (key) => (await gateway.request(`/?key=${key}`, { headers: form, body })).status;
  await gateway.occupy('k');
  const clients = [];
  while (clients.length < 40) {
    clients.push(...(await upload(t, gateway.url, 1, lines, body)));
    await gateway.until(
      async () => answered(clients).length + (await gateway.waiting()) === clients.length,
      'its fate',
    );
  }
  assert.equal(await gateway.waiting(), 256 / 8);
  for (const { received } of answered(clients)) assert.match(received, /^HTTP\/1.1 429 /);
  assert.equal(await post('another'), 200);

  clients[0].close();
  await gateway.until(async () => (await gateway.waiting()) === 31, 'one to leave');
  await upload(t, gateway.url, 1, lines, body);
  await gateway.until(async () => (await gateway.waiting()) === 32, 'another to have its memory');
});

test('bodies that are still arriving are refused past their memory', CAPPED_ONLY, async (t) => {
  const form = 'Content-Type: application/x-www-form-urlencoded';
  for (const [name, listener, line, type, size, small] of [
    ['forms', 'url', 'POST /login', form, MIB, { target: '/login', body: 'name=ada' }],
    ['prompts', 'url', 'POST /chat', 'Content-Type: application/json', 4 * MIB, { target: '/chat', json: {} }],
    ['calls', 'apiUrl', 'POST /v1/take', form, 250_000, { target: '/v1/take', json: { rule: 'r', key: 'k' } }],
  ]) {
    await t.test(name, async (t) => {
      const policy = `server = { threads = 1, api = "127.0.0.1:0", header_timeout = "1m", max_inspected_bytes = ${2 * MIB} }
        ${rule('match = "/login"\nby = "field:name"')}${rule('match = "/chat"\ncost = "tokens"', { name: 'chat', limit: '"100000/1h"' })}`;
      const args = ['--upstream', (await startUpstream(t)).url];
      const gateway = await startGateway(t, { cap: capOf(320), policy, args });
      const count = Math.ceil((96 * MIB) / size);
      const lines = head(line, type, `Content-Length: ${size + 1}`);
      const clients = await upload(t, gateway[listener], count, lines, Buffer.from('{"a":"='.padEnd(size, 'a')));
      await gateway.until(() => (count - answered(clients).length) * size <= 64 * MIB, 'the rest to be refused');
      for (const { received } of answered(clients)) assert.match(received, /^HTTP\/1.1 503 .*try again/is);
      assert.equal((await request(gateway[listener], small)).status, 200);
    });
  }
});

test('no ticket is given past the open ones', CAPPED_ONLY, async (t) => {
  const { apiUrl } = await startGateway(t, {
    cap: capOf(128),
    policy: `server = { threads = 1, api = "127.0.0.1:0" }\n${rule()}`,
  });
  const calls = times(100, (at) => ({ rule: 'large', key: `${at}${text(1000)}`, limit: '1000000/1h', ticket: true }));
  const body = JSON.stringify(calls);
  const take = () => request(`${apiUrl}/v1/take`, { body });
  const { ticket } = (await take()).json();
  let answer = await take();
  for (let open = 2; answer.status === 200; open++, answer = await take()) {
    assert.ok(open * 100_000 <= 100_000 * 512, `${open} tickets of 100 KB are open`);
  }
  assert.equal(answer.status, 429);
  assert.match(answer.json().message, /max_open_tickets is 100000/);
  assert.equal((await request(`${apiUrl}/v1/settle`, { json: { ticket } })).status, 204);
  assert.equal((await take()).status, 200);
});

// Scripts that leave Redis one short of a limit, in the stored formats. No plan is looked up, so any bucket will do.
const LUA_TEXT = "local function text(s) return struct.pack('<I4', #s) .. s end";
const BANS = `${LUA_TEXT}
  local bans, key, forever = {}, string.rep('a', 1000), string.rep('\\255', 8)
  for at = 1, 9999 do bans[at] = text('user:' .. at .. key) .. forever .. text(string.rep('a', 256)) end
  redis.call('MSET', 'throttle:1:{0000}:hand-bans', table.concat(bans), 'throttle:1:{0000}:hand-bans-version', '1')`;
const PLANS = `${LUA_TEXT}
  local root, versions = 'throttle:1:{0000}:assignments', string.rep('\\1', 8 * 64)
  local entries = {}
  for at = 1000, 1244 do entries[#entries + 1] = text('') .. text('user:@@@@' .. at) .. text('pro') end
  local full, left = table.concat(entries), 999999
  for bucket = 0, 4095 do
    local group, count = root .. ':' .. math.floor(bucket / 64), math.min(left, #entries)
    local stored = full:sub(1, count * #entries[1]):gsub('@@@@', string.format('%04d', bucket))
    redis.call('MSET', root, versions, group, versions, group .. ':' .. bucket % 64, stored)
    left = left - count
  end`;

test('no ban by hand and no plan is set past their number, until one is undone', CAPPED_ONLY, async (t) => {
  const ban = (key) => ['bans', { json: { key } }];
  const plan = (key) => [`plans/${key}`, { method: 'PUT', json: { plan: 'pro' } }];
  for (const [name, script, set, message] of [
    ['bans', BANS, ban, /10000 bans by hand already: lift some/],
    ['plans', PLANS, plan, /1000000 plans and overrides already: undo some/],
  ]) {
    await t.test(name, async (t) => {
      const redis = await startRedis(t);
      assert.equal(await redis.cli('EVAL', script, '0'), '');
      const policy = `server = { threads = 1, admin = "127.0.0.1:0" }
        store = { url = "${redis.url}", timeout = "20s" }
        client = { trusted_proxies = "loopback", user_header = "X-User" }
        ${rule('plans = { pro = "2000/1h sliding" }')}`;
      const { api } = operatorOf(await startGateway(t, { cap: capOf(320), policy }));
      assert.equal((await api(...set('user:last'))).status, 204);
      const refusal = await api(...set('user:more'));
      assert.equal(refusal.status, 409);
      assert.match(refusal.json().message, message);
      assert.equal((await api(...set('user:last'))).status, 204);
      assert.ok((await api(`${name}/user:last`, { method: 'DELETE' })).status < 300);
      assert.equal((await api(...set('user:more'))).status, 204);
    });
  }
});

test('a ban is answered even when memory runs out', CAPPED_ONLY, async (t) => {
  const redis = await startRedis(t);
  assert.equal(await redis.cli('EVAL', BANS, '0'), '');
  const policy = `server = { threads = 1, admin = "127.0.0.1:0" }
    store = { url = "${redis.url}", timeout = "20s" }
    ${rule()}`;
  const { api } = operatorOf(await startGateway(t, { cap: capOf(96), policy }));
  const ban = async () => (await api('bans', { json: { key: '203.0.113.7' } })).status;
  assert.ok([204, 503].includes(await ban()));
  await redis.cli('FLUSHALL');
  await waitUntil(async () => (await ban()) === 204);
});
