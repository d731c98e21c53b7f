import assert from 'node:assert/strict';
import { readdirSync, readlinkSync } from 'node:fs';
import { test } from 'node:test';
import { startGateway, throttle } from './support/index.js';

function ringsOf(pid) {
  const target = (descriptor) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
    } catch {
      return 'closed meanwhile';
    }
  };
  return readdirSync(`/proc/${pid}/fd`).filter((descriptor) => target(descriptor).includes('io_uring')).length;
}

const startWith = (t, choice) =>
  startGateway(t, {
    policy: 'server.threads = 2',
    args: ['--limit', '10/1h sliding'],
    env: { THROTTLE_IO_URING: choice },
  });

async function allowedOfForty(gateway) {
  const answers = await Promise.all(Array.from({ length: 40 }, () => gateway.request()));
  return answers.filter(({ status }) => status === 200).length;
}

test('by default each thread has a ring', async (t) => {
  const gateway = await startWith(t, '');
  assert.equal(await allowedOfForty(gateway), 10);
  if (ringsOf(gateway.pid) === 0) return t.skip('this system has no io_uring');
  assert.equal(ringsOf(gateway.pid), 2);
});

test('THROTTLE_IO_URING=off does without', async (t) => {
  const gateway = await startWith(t, 'Off');
  assert.equal(await allowedOfForty(gateway), 10);
  assert.equal(ringsOf(gateway.pid), 0);
});

test('any other value is refused by name', async () => {
  const args = ['serve', '--listen', '127.0.0.1:0', '--limit', '1/1m'];
  const { code, stderr } = await throttle(args, { env: { THROTTLE_IO_URING: 'maybe' } });
  assert.equal(code, 2);
  assert.match(stderr, /THROTTLE_IO_URING must be on or off, not "maybe"/);
});
