// Files far past the limits of docs/limits.md, to commands under a cap on memory and time.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { recordLines, shortener, tempDir, tempFile, throttle } from './support/index.js';
import { cap, CAPPED_ONLY, HUGE, MIB, rule, text } from './support/limits.js';

const list = (length, item) => JSON.stringify(Array.from({ length }, (_, i) => item(i)));
const lines = (length, line) => Array.from({ length }, (_, i) => `${line(i)}\n`).join('');

function assertRefused({ code, stdout, stderr }, place, message) {
  assert.ok(stderr.length < 1000, 'the error repeats the input');
  assert.deepEqual([code, stdout], [2, ''], stderr);
  assert.match(stderr, place);
  assert.match(stderr, message);
}

test('a policy past a limit is refused with its place and the limit', async (t) => {
  const setting = (table, line) => `[${table}]\n${line}\n${rule()}`;
  const limit = (spelling) => rule('', { limit: spelling });
  for (const [name, policy, message] of [
    ['nested lists', `a = ${'['.repeat(MIB)}`, /nested.* 32 levels/],
    ['nested tables', `a = ${'{a='.repeat(MIB)}`, /nested.* 32 levels/],
    ['a dotted key', `${'a.'.repeat(MIB)}a = 1`, /nested.* 32 levels/],
    ['dotted keys in tables', `${`x={${'a.'.repeat(250)}`.repeat(100)}a=1${'}'.repeat(100)}`, /nested.* 32 levels/],
    ['a long key of a long list', `${text(MIB)} = [${'1,'.repeat(10_000)}]`, /unknown key/],
    ['a regex', rule(`match = '/{a:${'.{1000}'.repeat(200)}}'`), /regex is too large/],
    ['optional repeats', rule(`match = '/{a:${'a{0,1000}'.repeat(200)}}'`), /regex is too large/],
    ['all regexes', rule(`match = ${list(1000, (i) => `/{a:${i}${'a{1000}'.repeat(200)}}`)}`), /together take more/],
    ['rules', Array.from({ length: 30_000 }, (_, i) => rule('', { name: `r${i}` })).join(''), /rules: keep to 10000/],
    ['a name', rule('', { name: text(MIB) }), /up to 64 bytes/],
    ['limits in a list', limit(list(10_000, (i) => `1/${i + 1}s`)), /at most 8/],
    ['entries of by', rule(`by = ${list(10_000, (i) => `query:q${i}`)}`), /1 to 8/],
    ['a route', rule(`match = "/${text(MIB)}"`), /within 2048 bytes/],
    ['an expression', rule(`match = '/{a:${'\\pL{1000}'.repeat(200)}}'`), /too large/],
    ['a key in overrides', rule(`overrides = { "user:${text(MIB)}" = "1/1s" }`), /1 to 1024 bytes/],
    ['a count', limit(`"${'9'.repeat(100_000)}/1s"`), /count .* 0 to 1000000000/],
    ['a burst', limit(`"1/1s burst ${HUGE}"`), /burst .* 0 to 1000000000/],
    ['a cost', rule(`cost = ${HUGE}`), /1 to 1000000000/],
    ['a window', limit(`"1/${HUGE}d"`), /366/],
    ['a ban', rule(`ban = "${HUGE}d"`), /366/],
    ['durations of a ban', rule(`ban = ${list(10_000, (i) => `${i + 1}s`)}`), /up to 8/],
    ['a calendar window', limit('"1/5mo"'), /1, 2, 3, 4, 6 or 12/],
    ['in_flight', rule(`in_flight = ${HUGE}`), /1 to 1000000000/],
    ['a reserve', rule(`cost = "tokens"\nreserve = ${HUGE}`), /to 1000000000/],
    ['a delay', rule('delay = "61m"'), /at most "1h"/],
    ['the path of a cost', rule(`cost = "json:${text(MIB)}"`), /200 bytes/],
    ['entries of a descriptor', rule(`descriptor = ${list(10_000, (i) => `k${i}`)}`), /1 to 64 entries/],
    ['values', `a = [${'1,'.repeat(MIB)}]`, /values: keep to 500000/],
    ['headings', lines(100_000, (i) => `[t${i}]`), /keep to 70000/],
    ['sites', lines(10_000, (i) => `[[site]]\nhost = "s${i}.test"`) + rule(), /1000 sites/],
    ['servers', setting('server', `upstream = ${list(10_000, (i) => `http://127.0.0.1:${i + 1}`)}`), /64 servers/],
    ["a socket's path", setting('server', `upstream = "unix:/${text(MIB)}"`), /107 bytes/],
    ['prefix', setting('store', `prefix = "${text(MIB)}"`), /at most 128 bytes/],
    ['max_keys', setting('store', `max_keys = ${HUGE}`), /1 to 1000000000/],
    ['threads', setting('server', `threads = ${HUGE}`), /1 to 1024/],
    ['max_header_bytes', setting('server', `max_header_bytes = ${HUGE}`), /1024 to 1048576/],
    ['max_body_bytes', setting('server', `max_body_bytes = ${HUGE}000`), new RegExp(`0 to ${2 ** 50}`)],
    ['max_inspected_bytes', setting('server', `max_inspected_bytes = ${HUGE}`), new RegExp(`1 to ${16 * MIB}`)],
    ['max_prompt_bytes', setting('server', `max_prompt_bytes = ${HUGE}`), new RegExp(`1 to ${60 * MIB}`)],
    ['max_open_tickets', setting('server', `max_open_tickets = ${HUGE}`), /1 to 1000000000/],
    ['refusal_log_rate', setting('server', `refusal_log_rate = ${HUGE}`), /0 to 1000000\b/],
  ]) {
    await t.test(name, async (t) => {
      const checked = await throttle(['check', '--config', tempFile(t, 'policy.toml', policy)], { cap });
      assertRefused(checked, /policy\.toml:\d+/, message);
    });
  }
});

test('an endless file is refused', async (t) => {
  const naming = (setting) => ['check', '--config', tempFile(t, 'policy.toml', `${setting}\n${rule()}`)];
  for (const [name, args, message] of [
    ['a policy', ['check', '--config', '/dev/zero'], /within 4 MiB/],
    ['a deny list', naming('client.deny_files = ["/dev/zero"]'), /within 32 MiB/],
    ['a page', naming('response.page = "/dev/zero"'), /within 256 KiB/],
    ['a set of keys', naming('jwt.keys = "/dev/zero"'), /within 1 MiB/],
    ["nginx's configuration", ['import', 'nginx', '/dev/zero'], /within 16 MiB/],
    ["Envoy's configuration", ['import', 'envoy', '/dev/zero'], /within 2 MiB/],
  ]) {
    await t.test(name, async () => assertRefused(await throttle(args, { cap }), /\/dev\/zero|policy\.toml:1/, message));
  }
});

test('a set of too many keys, or with too large a key, is refused', async (t) => {
  const key = generateKeyPairSync('ed25519').publicKey.export({ format: 'jwk' });
  const n = Buffer.alloc(MIB / 2, 0xff).toString('base64url');
  for (const [keys, message] of [
    [list(1001, (kid) => ({ ...key, kid: String(kid) })), /keep to 1000/],
    [list(1, () => ({ kty: 'RSA', e: 'AQAB', n })), /2048 to 8192/],
  ]) {
    const cwd = tempDir(t, { 'keys.json': `{"keys":${keys}}`, 'policy.toml': `jwt.keys = "keys.json"\n${rule()}` });
    assertRefused(await throttle(['check', '--config', 'policy.toml'], { cap, cwd }), /keys\.json/, message);
  }
});

test('an import past a limit is refused with its file and the limit', CAPPED_ONLY, async (t) => {
  const zoneBy = (key) => `limit_req_zone ${key} zone=a:1m rate=1r/s; limit_req zone=a;`;
  const descriptors = (items) => `domain: d\ndescriptors: ${items}`;
  const limited = (i) => `- {key: k${i}, rate_limit: {unit: day, requests_per_unit: 1}}`;
  const rows = {
    nginx: [
      ['nested blocks', 'a {'.repeat(MIB), /more than 32 deep/],
      ['a word', text(MIB), /4096 bytes/],
      ['directives', 'a;'.repeat(MIB), /500000 directives/],
      ['includes', 'include empty;'.repeat(20_000), /10000 included files/],
      ['included bytes', 'include comment;'.repeat(1000), /within 16 MiB together/],
      ['nested maps', lines(1000, (i) => `map $m${i + 1} $m${i} { a b; }`) + zoneBy('$m0'), /32 maps/],
      [
        'comparisons',
        `${zoneBy('$host')} server { ${lines(20_000, (i) => `location /${i}/ { limit_req zone=a burst=${i + 1}; }`)} }`,
        /too many to compare/,
      ],
    ],
    envoy: [
      ['nesting', descriptors('['.repeat(100_000)), /more than 150 deep/],
      ['brackets', '['.repeat(2 * MIB), /400000 opening brackets/],
      ['nested descriptors', descriptors('&a [{key: a, descriptors: *a}]'), /more than 64 deep/],
      ['documents', '---\n'.repeat(100_000), /1000 documents/],
      ['values', descriptors(`\n${'- a\n'.repeat(500_000)}`), /200000 values/],
      ['a value', `domain: ${text(MIB)}`, /within 1024 bytes/],
      ['rules', descriptors(`\n${lines(10_001, limited)}`), /at most 10000 rules/],
    ],
  };
  for (const kind of ['nginx', 'envoy']) {
    for (const [name, source, message] of rows[kind]) {
      await t.test(`${kind}: ${name}`, async (t) => {
        const cwd = tempDir(t, { source, empty: '', comment: `#${text(MIB)}` });
        const roomy = { bytes: 2 * cap.bytes, cpuSeconds: 4 * cap.cpuSeconds };
        assertRefused(await throttle(['import', kind, 'source'], { cap: roomy, cwd }), /^throttle: source:/, message);
      });
    }
  }
});

test('a log format of too many fields is refused', async () => {
  const args = ['replay', '--limit', '1/1m', '--log-format', '$status '.repeat(10_000), '-'];
  assertRefused(await throttle(args, { cap }), /--log-format/, /more than 200 fields/);
});

test('replay skips a line past a limit, says why, and reads on', async (t) => {
  const record = (time_ms) => recordLines([{ time_ms, peer: '203.0.113.7' }]);
  const megabytes = (count) => Buffer.concat(Array(count).fill(gzipSync(text(MIB))));
  for (const [name, line, cause] of [
    ['a line of twice the memory', Buffer.concat([megabytes((2 * cap.bytes) / MIB), gzipSync('\n')]), /than 256 KiB/],
    ['nesting', gzipSync(`{"a":${'['.repeat(250_000)}\n`), /deep/],
    ['wrappers', gzipSync(`${'2030-01-01T00:00:00Z stdout F '.repeat(8000)}${record(1500)}`), /layout/],
    ['a time', gzipSync(record(HUGE)), /time_ms/],
  ]) {
    await t.test(name, async () => {
      const input = Buffer.concat([gzipSync(record(1000)), line, gzipSync(record(2000))]);
      const { code, stdout, stderr } = await throttle(['replay', '--limit', '1/1m', '--json', '-'], { cap, input });
      assert.equal(code, 0, stderr);
      const { requests, refused, skipped, skipped_lines } = JSON.parse(stdout);
      assert.deepEqual([requests, refused, skipped, skipped_lines[0].line], [2, 1, 1, 2]);
      assert.match(skipped_lines[0].cause, cause);
    });
  }
});

test('an import of links skips a row past a limit, says why, and reads on', async (t) => {
  const db = `${tempDir(t)}/links.db`;
  const importing = (file, input) => shortener(['import', '--db', db, '--owner', 'ada', file], { cap, input });
  assertRefused(await importing('/dev/zero'), /^shortener: /, /no row names the columns/);
  for (const [at, [name, row, cause]] of [
    ['a line', text(4 * MIB), /longer than 65536 bytes/],
    ['clicks', `a,https://a.example/,${HUGE}0,`, /clicks/],
    ['a date', 'a,https://a.example/,1,10000-01-01', /date|time/],
  ].entries()) {
    await t.test(name, async () => {
      const input = `code,url,clicks,created_at\n${row}\ngood${at},https://a.example/,1,\n`;
      const { code, stdout, stderr } = await importing('-', input);
      assert.deepEqual([code, stdout.split('\n')[0]], [1, '1 imported, 0 already there, 1 skipped']);
      assert.match(stderr, cause);
    });
  }
});
