import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  clearOfWindowEnd,
  freePort,
  PLAIN_ONLY,
  request,
  startGateway,
  startUpstream,
  statuses,
  tally,
  tempFile,
  throttle,
  waitUntil,
} from './support/index.js';

test('the eleventh request of a minute is refused until the next one', async (t) => {
  const upstream = await startUpstream(t);
  const gateway = await startGateway(t, { args: ['--limit', '10/1m', '--upstream', upstream.url] });
  await clearOfWindowEnd();
  assert.deepEqual(tally(await statuses(10, gateway.url)), { 200: 10 });
  const before = Date.now();
  const refused = await gateway.request();
  const nextMinute = Math.floor(before / 60_000) * 60 + 60;

  assert.equal(refused.status, 429);
  assert.equal(refused.body, '{"message":"Too many requests. Please try again later.","errors":[]}');
  assert.equal(Number(refused.headers['x-ratelimit-reset']), nextMinute);
  assert.ok(Number(refused.headers['retry-after']) >= nextMinute - Date.now() / 1000);
  assert.ok(Number(refused.headers['retry-after']) <= nextMinute - before / 1000 + 1.1);
  assert.equal(upstream.requests.length, 10);
});

test('without an upstream, allowed requests get an empty 200 and start-up says so', async (t) => {
  const gateway = await startGateway(t, { args: ['--limit', '1/1h sliding'] });
  const allowed = await gateway.request();
  assert.deepEqual([allowed.status, allowed.body, allowed.headers['x-ratelimit-remaining']], [200, '', '0']);
  assert.match(gateway.log, /no upstream/);
});

test('200 simultaneous requests on four threads admit exactly the limit', async (t) => {
  const gateway = await startGateway(t, { policy: 'server.threads = 4', args: ['--limit', '3/1h first-hit'] });
  const answers = await Promise.all(Array.from({ length: 200 }, () => gateway.request()));
  assert.deepEqual(tally(answers.map((answer) => answer.status)), { 200: 3, 429: 197 });
});

test("a stranger's forged headers neither pick a counter nor reach the upstream", async (t) => {
  const upstream = await startUpstream(t);
  const gateway = await startGateway(t, {
    policy: `client = { user_header = "X-User-Id", plan_header = "X-Plan", address_header = "CF-Connecting-IP" }`,
    args: ['--limit', '3/1h sliding', '--upstream', upstream.url, '--trusted-proxy', '127.0.0.9'],
  });
  const forged = (n) => ({ 'CF-Connecting-IP': `203.0.113.${n}`, 'X-User-Id': `${n}`, 'X-Plan': 'pro' });
  const seen = [];
  for (const n of [1, 2, 3, 4]) seen.push((await gateway.request('/', { headers: forged(n) })).status);
  assert.deepEqual(seen, [200, 200, 200, 429]);
  for (const name of Object.keys(forged(0))) assert.equal(upstream.requests[0].headers[name.toLowerCase()], undefined);

  await gateway.request('/', { headers: forged(5), from: '127.0.0.9' });
  assert.equal(upstream.requests.at(-1).headers['x-user-id'], '5');
});

test('other spellings of a path share its counter and are forwarded untouched', async (t) => {
  const upstream = await startUpstream(t);
  const gateway = await startGateway(t, {
    policy: `rule = [{ name = "links", match = "/api/links", limit = "3/1h sliding" }]`,
    args: ['--upstream', upstream.url],
  });
  const spellings = ['/api//links', '/API/links/', '/api/%6cinks'];
  for (const target of spellings) await gateway.request(target);
  assert.deepEqual(
    upstream.requests.map((seen) => seen.url),
    spellings,
  );
  assert.equal((await gateway.request('/api/links')).status, 429);
});

test("of our quota headers and the upstream's, the tighter set is sent", async (t) => {
  const upstream = await startUpstream(t, (incoming, response) => {
    response.writeHead(200, JSON.parse(incoming.headers.reply)).end();
  });
  const gateway = await startGateway(t, { args: ['--limit', '10/1h sliding', '--upstream', upstream.url] });
  const quotaWith = async (reply) => {
    const { headers } = await gateway.request('/', { headers: { Reply: JSON.stringify(reply) } });
    return Object.fromEntries(Object.entries(headers).filter(([name]) => name.includes('ratelimit')));
  };
  const theirs = (remaining) => ({
    'x-ratelimit-limit': '60',
    'x-ratelimit-remaining': remaining,
    'x-ratelimit-reset': '1',
  });
  assert.deepEqual(await quotaWith(theirs('59')), { 'x-ratelimit-limit': '10', 'x-ratelimit-remaining': '9' });
  assert.deepEqual(await quotaWith(theirs('2')), theirs('2'));
  assert.deepEqual(await quotaWith({ ratelimit: '"day";r=99, "app";r=1;t=5' }), {
    ratelimit: '"day";r=99, "app";r=1;t=5',
  });
  const others = { 'x-ratelimit-remaining-tokens': '1', 'x-ratelimit-reset-requests': '6m0s', ratelimit: '"day";r=99' };
  assert.deepEqual(await quotaWith({ ...theirs('59'), ...others }), {
    ...others,
    'x-ratelimit-limit': '10',
    'x-ratelimit-remaining': '6',
  });
});

test('forward-auth passes nothing on, since what it judged is another request', async (t) => {
  const upstream = await startUpstream(t);
  const gateway = await startGateway(t, {
    policy: 'server.forward_auth = true',
    args: ['--limit', '3/1m', '--upstream', upstream.url],
  });
  assert.equal((await gateway.request()).status, 200);
  assert.equal(upstream.requests.length, 0);
  assert.match(gateway.log, /`upstream` is not used/);
});

test('format = "problem" covers every error that the gateway makes itself', async (t) => {
  const closing = await startUpstream(t, ({ socket }) => socket.destroy());
  const policy = `
    server = { max_header_bytes = 1024, max_body_bytes = 10 }
    store.url = "redis://127.0.0.1:${await freePort()}"
    response = { format = "problem", usage_path = "/usage" }
    rule = [{ name = "all", limit = "100/1h first-hit" }]`;
  const gateway = await startGateway(t, { policy, args: ['--upstream', closing.url] });
  for (const [expected, title, path, options] of [
    [502, 'Bad Gateway', '/'],
    [503, 'Service Unavailable', '/usage'],
    [413, 'Content Too Large', '/', { body: 'x'.repeat(11) }],
    [431, 'Request Header Fields Too Large', '/', { headers: { 'X-Long': 'x'.repeat(1100) } }],
  ]) {
    const { status, headers, json } = await request(gateway.url + path, options);
    const { detail, ...problem } = json();
    assert.deepEqual([status, headers['content-type']], [expected, 'application/problem+json']);
    const released = path === '/usage' ? {} : { message: detail, errors: [] };
    assert.deepEqual(problem, { type: 'about:blank', title, status, ...released });
    assert.match(detail, /^The /);
  }
});

test("a rule's name may be any printable text", PLAIN_ONLY, async (t) => {
  const name = 'api:登入 /keys/ <b>?';
  const gateway = await startGateway(t, {
    policy: `
      server = { api = "127.0.0.1:0", admin = "127.0.0.1:0" }
      response.headers = ["draft-11"]
      rule = [{ name = "${name}", limit = "1/1h sliding" }]`,
  });
  const { headers } = await gateway.request();
  assert.equal(headers['ratelimit-policy'], '"api:%E7%99%BB%E5%85%A5 /keys/ <b>?";q=1;w=3600');
  const key = 'ip:127.0.0.1';
  assert.equal((await request(`${gateway.apiUrl}/v1/take`, { json: { rule: name, key } })).json().rule, name);
  await waitUntil(() => gateway.log.includes(`refused rule="${name}" limit=`));
  assert.equal((await throttle(['reset', '--admin', gateway.adminUrl, name, key])).code, 0);
  assert.equal((await gateway.request()).status, 200);
});

test('a wrong flag, limit or policy exits 2 and names the fault', PLAIN_ONLY, async (t) => {
  const policy = tempFile(t, 'policy.toml', '[[rule]]\nname = "a"\nlimt = "3/1m"\n');
  for (const [args, message] of [
    [['serve', '--limt', '3/1m'], /--limt/],
    [['serve', '--limit', '3 a minute'], /--limit.*10\/1m/],
    [['serve', '--limit', '3/1m', '--listen', 'nowhere'], /--listen.*127\.0\.0\.1:8080/],
    [['serve', '--config', policy], /policy\.toml:3.*limt.*limit/],
    [['serve'], /--limit/],
    [['srve'], /srve/],
    [[], /Usage/],
  ]) {
    const { code, stderr } = await throttle(args);
    assert.equal(code, 2, args.join(' '));
    assert.match(stderr, message);
  }
});

test('a flag wins over THROTTLE_STORE, and that over the file', PLAIN_ONLY, async (t) => {
  const fromFile = `store.url = "redis://127.0.0.1:${await freePort()}"`;
  const limit = ['--limit', '3/1m'];
  for (const [variable, args] of [
    ['memory', limit],
    ['nonsense', [...limit, '--store', 'memory']],
  ]) {
    const gateway = await startGateway(t, { policy: fromFile, args, env: { THROTTLE_STORE: variable } });
    assert.match(gateway.log, /counting in memory/);
  }
  assert.match((await throttle(['serve', ...limit], { env: { THROTTLE_STORE: 'nonsense' } })).stderr, /THROTTLE_STORE/);
});

test('check goes by THROTTLE_STORE, as serve does', PLAIN_ONLY, async (t) => {
  const args = ['check', '--config', tempFile(t, 'policy.toml', '[[rule]]\nname = "all"\nlimit = "3/1m"\n')];
  const address = `127.0.0.1:${await freePort()}`;
  const { stdout } = await throttle(args, { env: { THROTTLE_STORE: `redis://:hunter2@${address}` } });
  assert.match(stdout, new RegExp(`Keeps counters in redis://.*${address}`));
  assert.doesNotMatch(stdout, /hunter2/);
  const bad = await throttle(args, { env: { THROTTLE_STORE: 'nonsense' } });
  assert.equal(bad.code, 2);
  assert.match(bad.stderr, /THROTTLE_STORE/);
});

test('a port in use exits 1 and says which', PLAIN_ONLY, async (t) => {
  const first = await startGateway(t, { args: ['--limit', '3/1m'] });
  const { code, stderr } = await throttle(['serve', '--limit', '3/1m', '--listen', `127.0.0.1:${first.port}`]);
  assert.equal(code, 1);
  assert.match(stderr, new RegExp(`127.0.0.1:${first.port}.*in use`));
});

test('--version and --help', PLAIN_ONLY, async () => {
  assert.match((await throttle(['--version'])).stdout, /^throttle \d+\.\d+\.\d+\n$/);
  for (const command of ['serve', 'check', 'explain', 'replay', 'peek', 'reset']) {
    assert.match((await throttle([command, '--help'])).stdout, new RegExp(`Examples:\n  throttle ${command} `));
  }
});
