// What `make run` starts, and what it needs to be built.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import {
  program,
  request,
  run,
  sourceFile,
  start,
  startUpstream,
  statuses,
  tempDir,
  tempFile,
  tool,
} from './support/index.js';

const SCRIPT = sourceFile('scripts/run.sh');
const UNSET = { CONFIG: '', LIMIT: '', STORE: '', UPSTREAM: '' };
const given = (variables) => ({ env: { ...UNSET, THROTTLE_BIN: program('.'), LISTEN: '127.0.0.1:0', ...variables } });

async function makeRun(t, variables) {
  const gateway = start(t, SCRIPT, [], given(variables));
  const [, url] = await gateway.waitForLog(/listening on (\S+)\n/);
  return { gateway, url };
}

test('with no variable the limit is 10/1m', async (t) => {
  const { gateway, url } = await makeRun(t, {});
  await gateway.waitForLog(/The limit is 10\/1m/);
  assert.equal((await request(url)).headers['x-ratelimit-limit'], '10');
});

test('LIMIT and UPSTREAM are as the flags', async (t) => {
  const upstream = await startUpstream(t);
  const { url } = await makeRun(t, { LIMIT: '2/1h sliding', UPSTREAM: upstream.url });
  assert.deepEqual(await statuses(3, url), [200, 200, 429]);
  assert.equal(upstream.requests.length, 2);
});

test('CONFIG takes the place of the default limit', async (t) => {
  const { url } = await makeRun(t, { CONFIG: tempFile(t, 'p.toml', '[[rule]]\nname = "a"\nlimit = "1/1h sliding"') });
  assert.deepEqual(await statuses(2, url), [200, 429]);
});

test('a wrong variable is exit 2, with the cause', async () => {
  for (const [variables, cause] of [
    [{ LIMIT: 'often' }, /^throttle: .*often/],
    [{ STORE: 'nowhere' }, /^throttle: .*THROTTLE_STORE/],
  ]) {
    const { code, stderr } = await run(SCRIPT, [], given(variables));
    assert.equal(code, 2, stderr);
    assert.match(stderr, cause);
  }
});

const skip = process.env.THROTTLE_SANITIZER ? 'it runs none of our programs' : false;

test('the gateway alone is configured without the tools, the shortener or their libraries', { skip }, async (t) => {
  const build = tempDir(t);
  const options = ['-G', 'Ninja', '-DTHROTTLE_PROGRAMS=OFF', '-DTHROTTLE_GATEWAY=ON'];
  const configured = await run(tool('cmake'), ['-S', sourceFile('.'), '-B', build, ...options], { timeoutMs: 300_000 });
  assert.equal(configured.code, 0, configured.stderr);
  assert.deepEqual(readdirSync(join(build, 'apps')), ['throttle']);
  const cache = readFileSync(join(build, 'CMakeCache.txt'), 'utf8');
  assert.match(cache, /^nghttp2_FOUND/m);
  assert.deepEqual(cache.match(/^(boost_url|CLI11|httplib|LIBCSV|pq|qrencode|SQLite3|yaml|ZLIB)[_:]/gm), null);
});
