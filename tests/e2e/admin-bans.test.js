import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import test from 'node:test';
import {
  defer,
  request,
  startGateway,
  startRedis,
  startShortener,
  statuses,
  throttle,
  waitUntil,
} from './support/index.js';
import { operatorOf } from './support/operator.js';

const policyOn = (store, more = '') => `
[server]
admin = "127.0.0.1:0"
threads = 2
[store]
url = "${store}"
timeout = "10s"
${more}
[client]
trusted_proxies = ["loopback"]
user_header = "X-User"
exempt = ["192.0.2.1"]
deny = ["192.0.2.128/25"]
[[rule]]
name = "login"
match = "/login"
by = "ip"
limit = "1/1h first-hit"
ban = "2h"
[[rule]]
name = "account"
match = "/account"
by = "field:email"
limit = "1/1h first-hit"
ban = "2h"
[[rule]]
name = "pair"
match = "/pair"
by = ["field:email", "ip"]
limit = "1/1h first-hit"
ban = "2h"
[[rule]]
name = "scans"
match = "/.env"
by = "ip"
limit = "1/1h first-hit"
ban = ["1h", "1d"]
ban_scope = "all"
[[rule]]
name = "pages"
match = "/pages"
limit = "2/1h first-hit"
`;

const storeOf = async (t, kind) => (kind === 'redis' ? (await startRedis(t)).url : kind);

for (const kind of ['memory', 'redis']) {
  test(`bans in ${kind}`, async (t) => {
    const policy = policyOn(await storeOf(t, kind));
    const gateway = await startGateway(t, { policy });
    const { command, succeed, listed, peek, api, send } = operatorOf(gateway);

    await t.test('a range is banned by hand, listed, logged and lifted', async () => {
      assert.deepEqual((await api('bans')).json(), { bans: [], next: null });
      await succeed('ban', '203.0.113.9/24', '--for', '1h', '--reason', 'a "bot"\n\x1b[2J');
      assert.deepEqual(await send(1, '/', '203.0.113.7'), [403]);
      assert.deepEqual(await send(1, '/', '203.0.114.7'), [200]);

      const [{ until, ...ban }] = await listed();
      assert.deepEqual(ban, { key: 'ip:203.0.113.0/24', rule: null, reason: 'a "bot"\n\x1b[2J' });
      assert.match(until, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
      assert.ok(Math.abs(Date.parse(until) - Date.now() - 3_600_000) < 60_000);
      assert.match(
        await succeed('bans'),
        /^KEY +RULE +UNTIL +REASON\nip:203.0.113.0\/24 +\(by hand\) +\S+Z +a [ -~]+\n$/,
      );
      assert.match((await request(`${gateway.adminUrl}/metrics`)).body, /^throttle_bans_by_hand 1$/m);
      await gateway.waitForLog(/ban key="ip:203.0.113.0\/24" for=1h reason="a \\"bot\\"[ -~]+" by=127.0.0.1/);

      const inside = await command('unban', '203.0.113.7');
      assert.equal(inside.code, 1);
      assert.match(inside.stderr, /404.*as part of ip:203.0.113.0\/24/);
      await succeed('ban', 'IP:203.0.113.7');
      assert.match(await succeed('unban', '203.0.113.7'), /still banned as part of ip:203.0.113.0\/24/);

      assert.equal((await api('bans/203.0.113.0/24', { method: 'DELETE' })).status, 204);
      assert.equal((await api('bans/203.0.113.0%2F24', { method: 'DELETE' })).status, 404);
      assert.deepEqual(await send(1, '/', '203.0.113.7'), [200]);
      await gateway.waitForLog(/unban key="ip:203.0.113.0\/24" by=127.0.0.1/);
    });

    await t.test('an IPv6 address means its client, and a user is banned from any address', async () => {
      await succeed('ban', '2001:DB8:0:1::7');
      await succeed('ban', 'user:42');
      assert.deepEqual(await listed(), [
        { key: 'ip:2001:db8:0:1::/64', rule: null, until: null, reason: null },
        { key: 'user:42', rule: null, until: null, reason: null },
      ]);
      assert.deepEqual(await send(1, '/', '2001:db8:0:1::8'), [403]);
      assert.deepEqual(await send(1, '/', '198.51.100.1', { 'X-User': '42' }), [403]);
      await succeed('unban', '2001:db8:0:1::9');
      await succeed('unban', 'user:42');
      assert.equal(await succeed('bans'), 'Nobody is banned.\n');
    });

    await t.test('a ban ends by itself', async () => {
      await succeed('ban', '198.51.100.2', '--for', '200ms');
      await waitUntil(async () => (await send(1, '/', '198.51.100.2'))[0] === 200);
      assert.deepEqual(await listed(), []);
      assert.equal((await command('unban', '198.51.100.2')).code, 1);
    });

    await t.test("unban lifts earned bans and their counters, and nobody else's", async () => {
      for (const path of ['/login', '/pair?email=a', '/pair?email=b']) await send(2, path, '198.51.100.3');
      await send(2, '/pair?email=a', '198.51.100.33');
      await send(2, '/account?email=x,ip:198.51.100.3', '198.51.100.33');
      await send(2, '/pages', '198.51.100.3');
      assert.deepEqual(
        (await listed()).map(({ rule }) => rule),
        ['account', 'login', 'pair', 'pair', 'pair'],
      );
      await succeed('unban', '198.51.100.3');
      assert.deepEqual(
        (await listed()).map(({ key }) => key),
        ['field:x,ip:198.51.100.3', 'field:a,ip:198.51.100.33'],
      );
      for (const path of ['/login', '/pair?email=b']) assert.deepEqual(await send(1, path, '198.51.100.3'), [200]);
      assert.deepEqual(await send(1, '/pages', '198.51.100.3'), [429]);
      for (const { key } of await listed()) await succeed('unban', key);
    });

    await t.test(
      'unban lifts a ban on the whole site, and a growing one starts again from its first step',
      async () => {
        for (const round of ['first', 'second']) {
          assert.deepEqual(await send(2, '/.env', '198.51.100.20'), [200, 429], round);
          assert.deepEqual(await send(1, '/', '198.51.100.20'), [429], round);
          assert.ok((await peek('scans', '198.51.100.20')).retry_after_ms <= 3_600_000, round);
          await succeed('unban', '198.51.100.20');
          assert.deepEqual(await send(1, '/', '198.51.100.20'), [200], round);
        }
      },
    );

    await t.test('a reset fails if the client is still shut out', async () => {
      await succeed('ban', '198.51.100.20/31');
      for (const [address, cause] of [
        ['198.51.100.21', /still banned by hand: unban ip:198.51.100.20\/31/],
        ['192.0.2.200', /still denied/],
      ]) {
        const { code, stdout, stderr } = await command('reset', 'login', address);
        assert.deepEqual([code, stdout], [1, '']);
        assert.match(stderr, cause);
      }
      await succeed('unban', 'ip:198.51.100.20/31');
    });

    await t.test('an account is unbanned in any spelling', async () => {
      for (const path of ['/account', '/pair']) await send(2, `${path}?email=ada%25@example.com`, '198.51.100.4');
      await succeed('unban', 'field:Ada%@Example.com');
      assert.deepEqual(await listed(), []);
    });

    await t.test('a client is looked up under every rule that can count it', async () => {
      await send(2, '/login', '198.51.100.5');
      await succeed('ban', '198.51.100.4/30', '--reason', 'scans');
      const { rules, ...rest } = JSON.parse(await succeed('peek', '198.51.100.5'));
      assert.deepEqual(
        rules.map(({ rule, banned }) => [rule, banned]),
        [
          ['login', true],
          ['account', false],
          ['scans', false],
          ['pages', false],
        ],
      );
      assert.deepEqual(rules[3], JSON.parse(await succeed('peek', 'pages', 'ip:198.51.100.5')));
      const range = { key: 'ip:198.51.100.4/30', rule: null, until: null, reason: 'scans' };
      assert.deepEqual(rest, { bans: [range], denied: false, exempt: false });

      const lookUp = async (who) => (await api(`clients/${who}`)).json();
      assert.deepEqual(
        (await lookUp('user:7')).rules.map(({ rule }) => rule),
        ['pages'],
      );
      assert.deepEqual(await lookUp('198.51.100.4/30'), { rules: [], ...rest });
      assert.equal((await lookUp('192.0.2.200')).denied, true);
      assert.equal((await lookUp('192.0.2.1')).exempt, true);
      assert.match((await command('ban', '192.0.2.1')).stderr, /exempt/);
    });

    await t.test('the ban of a rule that has been renamed can still be lifted', async () => {
      writeFileSync(gateway.policyFile, policy.replace('name = "login"', 'name = "sign-in"'));
      gateway.signal('SIGHUP');
      await gateway.waitForLog(/reloaded/);
      await succeed('unban', '198.51.100.5');
      assert.deepEqual(
        (await listed()).filter(({ rule }) => rule !== null),
        [],
      );
    });
  });

  test(`pages of bans in ${kind}`, async (t) => {
    const gateway = await startGateway(t, { policy: policyOn(await storeOf(t, kind)) });
    const { succeed, listed, api } = operatorOf(gateway);
    const agent = new http.Agent({ keepAlive: true, maxSockets: 16 });
    defer(t, () => agent.destroy());
    const earn = async (_, i) => {
      const options = { agent, headers: { 'X-Forwarded-For': '198.51.100.6' } };
      await statuses(2, `${gateway.url}/pair?email=${i}`, options);
    };
    await Promise.all(Array.from({ length: 1100 }, earn));

    const first = (await api('bans')).json();
    const second = (await request(gateway.adminUrl + first.next)).json();
    assert.deepEqual([first.bans.length, second.bans.length, second.next], [1000, 100, null]);
    assert.equal(new Set((await listed()).map(({ key }) => key)).size, 1100);
    await succeed('unban', '198.51.100.6');
    assert.deepEqual(await listed(), []);
  });
}

test('a gateway, forward-auth and the shortener on one Redis share their bans within a second', async (t) => {
  const { url } = await startRedis(t);
  const policy = policyOn(url);
  const [one, other, asked, links] = (
    await Promise.all([
      startGateway(t, { policy }),
      startGateway(t, { policy }),
      startGateway(t, { policy: policy.replace('threads = 2', 'forward_auth = true').replaceAll('field:', 'query:') }),
      startShortener(t, {
        policy: `[store]\nurl = "${url}"\ntimeout = "10s"\n[client]\ntrusted_proxies = ["loopback"]`,
      }),
    ])
  ).map(operatorOf);
  const withinASecond = (server, path, status) =>
    // Sanitizers get longer.
    waitUntil(
      async () => (await server.send(1, path, '203.0.113.7'))[0] === status,
      `${status}`,
      process.env.THROTTLE_SANITIZER ? 10_000 : 1500,
    );

  assert.deepEqual(await other.send(2, '/login', '203.0.113.7'), [200, 429]);
  assert.deepEqual(await other.send(2, '/.env', '203.0.113.7'), [200, 429]);
  assert.deepEqual(await asked.send(1, '/', '203.0.113.7'), [429]);
  await one.succeed('ban', '203.0.113.7');
  await Promise.all([other, asked, links].map((server) => withinASecond(server, '/', 403)));
  assert.deepEqual(
    (await one.listed()).map(({ rule }) => rule),
    [null, 'login', 'scans'],
  );
  await one.succeed('unban', '203.0.113.7');
  await Promise.all([
    withinASecond(other, '/login', 200),
    withinASecond(asked, '/', 200),
    withinASecond(links, '/', 200),
  ]);
});

test('bad input names its cause, and bans nobody', async (t) => {
  const gateway = await startGateway(t, { policy: policyOn('memory') });
  const { command, listed, api } = operatorOf(gateway);
  const key = '203.0.113.7';
  for (const [body, cause] of [
    ['{"key":', /not a JSON object/],
    [[], /not a JSON object/],
    [{}, /"key" is missing/],
    [{ key: 7 }, /"key" must be text/],
    [{ key: '' }, /from 1 to 1024/],
    [{ key: 'user:' }, /name the user/],
    [{ key: 'field:ada' }, /an address, a range or a user/],
    [{ key: '203.0.113.256' }, /no address or range/],
    [{ key: '203.0.113.0/33' }, /no address or range/],
    [{ key: '203.0.113.0/' }, /no address or range/],
    [{ key, for: 3600 }, /"for" must be text/],
    [{ key, for: 'soon' }, /soon/],
    [{ key, for: '0s' }, /0s/],
    [{ key, duration: '1h' }, /"duration" is unknown/],
    [{ key, reason: 'r'.repeat(257) }, /256 bytes/],
  ]) {
    const answer = await api('bans', typeof body === 'string' ? { body } : { json: body });
    assert.equal(answer.status, 400, JSON.stringify(body));
    assert.match(answer.json().message, cause);
  }
  for (const words of [
    ['ban', 'ada'],
    ['ban', key, '--for', ''],
    ['unban', 'ip:x'],
    ['unban', ''],
    ['peek', '2001:db8::/129'],
  ]) {
    assert.equal((await command(...words)).code, 2, words.join(' '));
  }
  assert.equal((await api('bans?after=x')).status, 400);
  assert.equal((await api('bans', { method: 'DELETE' })).headers.allow, 'GET, HEAD, POST');
  assert.equal((await api('bans', { json: { key }, headers: { Origin: 'https://elsewhere.example' } })).status, 403);
  assert.deepEqual(await listed(), []);
  assert.match((await throttle(['bans', '--admin', `127.0.0.1:${gateway.port}`])).stderr, /not the public one/);
});

test('while Redis is down, no command claims success', async (t) => {
  const redis = await startRedis(t);
  const gateway = await startGateway(t, { policy: policyOn(redis.url).replace('"10s"', '"2s"') });
  const { command, succeed, send } = operatorOf(gateway);
  await succeed('ban', '203.0.113.7');
  await redis.stop();
  for (const words of [['bans'], ['ban', '203.0.113.8'], ['unban', '203.0.113.7'], ['peek', '203.0.113.7']]) {
    const { code, stdout, stderr } = await command(...words);
    assert.deepEqual([code, stdout], [1, '']);
    assert.match(stderr, /503: .*Redis/);
  }
  assert.deepEqual(await send(1, '/', '203.0.113.7'), [403]);
});

test('each route reads a body that an editor saved with a byte order mark', async (t) => {
  const policy = 'rule = [{ name = "api", limit = "5/1h first-hit", plans = { pro = "9/1h first-hit" } }]';
  const { adminUrl, apiUrl } = await startGateway(t, {
    policy,
    args: ['--admin', '127.0.0.1:0', '--api', '127.0.0.1:0'],
  });
  const send = async (method, url, text) => {
    const answer = await request(url, {
      method,
      body: `\ufeff${text}`,
      headers: { 'Content-Type': 'application/json' },
    });
    assert.ok(answer.status < 300, `${url}: ${answer.body}`);
    return answer;
  };
  const sendJson = (method, url, json) => send(method, url, `${JSON.stringify(json)}\r\n`);
  await sendJson('POST', `${adminUrl}/api/bans`, { key: '203.0.113.7' });
  const found = await send('POST', `${adminUrl}/admin/look-up`, '203.0.113.7');
  assert.equal(found.json().shut_out.bans[0].key, 'ip:203.0.113.7');
  await sendJson('POST', `${adminUrl}/admin/let-in`, [{ key: 'ip:203.0.113.7' }]);
  await sendJson('PUT', `${adminUrl}/api/plans/user:1`, { plan: 'pro' });
  await sendJson('PUT', `${adminUrl}/api/rules/api/keys/user:2`, { limit: '7/1h first-hit' });
  const taken = (await sendJson('POST', `${apiUrl}/v1/take`, { rule: 'api', key: 'user:1', ticket: true })).json();
  assert.equal(taken.remaining, 8);
  await sendJson('POST', `${apiUrl}/v1/settle`, { ticket: taken.ticket });
});
