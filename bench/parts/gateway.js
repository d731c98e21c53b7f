import { startLeanUpstream, startLimiters } from '../support/contestants.js';
import { race } from '../support/load.js';
import { figure } from '../support/report.js';
import { medianOf, ratio } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @import { Job } from '../support/contestants.js' */

/**
 * @param {Awaited<ReturnType<typeof race>>} samples
 * @param {'perSecond' | 'perCpuSecond'} field
 */
const fasterPeer = (samples, field) => (ratio(samples.nginx, samples.haproxy, field) > 1 ? 'nginx' : 'haproxy');

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {Job} job
 * @param {number} atLeast
 */
async function compareRates(scope, name, job, atLeast) {
  const samples = await race(await startLimiters(scope, job));
  const peer = fasterPeer(samples, 'perCpuSecond');
  figure(`${name}, against ${peer}`, ratio(samples.throttle, samples[peer], 'perCpuSecond'), 'x', { atLeast });
}

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {Job} job
 */
async function compareLatencies(scope, name, job) {
  const contestants = await startLimiters(scope, job);
  console.log(`${name} at top speed:`);
  const top = await race(contestants, { count: 5 });
  const peer = fasterPeer(top, 'perSecond');
  const rate = Math.ceil(medianOf(top[peer], 'perSecond') / 2);
  console.log(`${name} at ${rate} a second:`);
  // One pause of a shared machine spoils a slice's p99, so this takes more rounds than a rate does.
  const pair = { throttle: { ...contestants.throttle, rate }, [peer]: { ...contestants[peer], rate } };
  const paced = await race(pair, { count: 90 });
  figure(`p99 ${name}, against ${peer} at half its top rate`, ratio(paced.throttle, paced[peer], 'p99'), 'x', {
    atMost: 1,
  });
}

/** @param {Scope} scope */
export const refuse = (scope) => compareRates(scope, 'refusing', {}, 1.55);

/** @param {Scope} scope */
export const proxy = async (scope) =>
  compareRates(scope, 'proxying', { upstream: await startLeanUpstream(scope) }, 1.6);

/** @param {Scope} scope */
export async function latency(scope) {
  await compareLatencies(scope, 'refusing', {});
  await compareLatencies(scope, 'proxying', { upstream: await startLeanUpstream(scope) });
}
