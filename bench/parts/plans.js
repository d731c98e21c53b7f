// What 100,000 plans that were set at run time cost a request on Redis.
import { startRedis } from '../../tests/e2e/support/index.js';
import { GENEROUS, oneRule, startThrottle } from '../support/contestants.js';
import { CLIENTS, load, meetClients, race } from '../support/load.js';
import { pin } from '../support/machine.js';
import { putOnPro } from '../support/policies.js';
import { figure } from '../support/report.js';
import { ratio, scaled } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @typedef {Awaited<ReturnType<typeof startRedis>>} Redis */

const LONE_REQUESTS = scaled(20_000);

/**
 * @param {Scope} scope
 * @param {Redis} redis
 * @param {string} limit for those without a plan
 */
function startOn(scope, redis, limit) {
  const store = `[store]\nurl = "${redis.url}"\non_failure = "closed"\ntimeout = "5s"\n`;
  const rest = `${store}${oneRule(limit)}plans = { pro = "${GENEROUS}" }\n`;
  return startThrottle(scope, { server: 'admin = "127.0.0.1:0"', rest });
}

/**
 * Requests come one at a time, so that none shares a call. What scripts call and the polls are counted too.
 * @param {{server: {pid: number, port: number}, redis: Redis}} contestant
 */
async function commandsForARequest({ server, redis }) {
  const commands = async () => Number(/total_commands_processed:(\d+)/.exec(await redis.cli('INFO', 'stats'))?.[1]);
  const before = await commands();
  await load({ server, status: 200, connections: 1, warmUp: 0, requests: LONE_REQUESTS });
  return ((await commands()) - before) / LONE_REQUESTS;
}

/** @param {Scope} scope */
export async function plans(scope) {
  const [empty, full] = [await pin(await startRedis(scope)), await pin(await startRedis(scope))];
  const writer = await startOn(scope, full, GENEROUS);
  await putOnPro(writer, CLIENTS);
  await writer.stop();

  // Only a plan lets a client of the second in, so each 200 shows that it has read them all from Redis.
  const none = { server: await pin(await startOn(scope, empty, GENEROUS)), status: 200 };
  const planned = { server: await pin(await startOn(scope, full, '0/30d')), status: 200 };
  for (const contestant of [none, planned]) await meetClients(contestant);

  const added =
    (await commandsForARequest({ ...planned, redis: full })) - (await commandsForARequest({ ...none, redis: empty }));
  figure('Redis commands that 100,000 run-time plans add to a request', added, '', { atMost: 0.01 });
  const samples = await race({ none, planned });
  figure('100,000 run-time plans, against none', ratio(samples.planned, samples.none, 'perCpuSecond'), 'x');
}
