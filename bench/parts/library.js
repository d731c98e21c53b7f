import { program, startRedis, withScope } from '../../tests/e2e/support/index.js';
import { timePacedCalls } from '../../tests/e2e/support/library.js';
import { ALL_CORES, succeed } from '../support/machine.js';
import { figure } from '../support/report.js';
import { QUICK } from '../support/rounds.js';

/** @typedef {{name: string, items_per_second: number, error_message?: string}} Run */

/** Three processes that wait on one Redis key, beside the rate that it allows. */
async function pacing() {
  const RATE = 50;
  for (const [algorithm, limit] of Object.entries({ bucket: `${RATE}/1s burst 1`, sliding: `${RATE}/1s sliding` })) {
    const times = await withScope(async (scope) =>
      timePacedCalls(scope, { store: (await startRedis(scope)).url, limit, calls: QUICK ? RATE / 2 : 2 * RATE }),
    );
    // Whole seconds' worth, so that a window's opening burst does not pass for its rate.
    const calls = Math.floor((times.length - 1) / RATE) * RATE;
    const reached = (1000 * calls) / (times[calls] - times[0]);
    figure(`three processes waiting on one key, ${algorithm}, against its rate`, reached / RATE, 'x', {
      atLeast: 0.95,
    });
  }
}

async function takes() {
  const flags = [
    'format=json',
    'enable_random_interleaving=true',
    `repetitions=${QUICK ? 2 : 9}`,
    `min_time=${QUICK ? 0.005 : 0.2}`,
  ].map((flag) => `--benchmark_${flag}`);
  const { stdout } = await succeed('taskset', ['-c', ALL_CORES.join(','), program('library_bench'), ...flags]);
  /** @type {Run[]} */
  const runs = JSON.parse(stdout).benchmarks;
  const failed = runs.find((run) => run.error_message);
  if (failed) throw new Error(`${failed.name}: ${failed.error_message}`);

  for (const keys of ['hot_key', 'million_keys']) {
    for (const threads of [1, 2]) {
      const [ours, theirs] = ['throttle', 'map'].map(
        (subject) =>
          runs.find((run) => run.name === `${keys}/${subject}/real_time/threads:${threads}_median`)?.items_per_second ??
          NaN,
      );
      const name = `take, ${keys.replace('_', ' ')}, ${threads === 1 ? 'one thread' : 'two threads'}`;
      figure(name, ours / 1e6, 'million a second');
      figure(`${name}, against a map under a mutex`, ours / theirs, 'x', { atLeast: keys === 'hot_key' ? 0.5 : 2.2 });
    }
  }
}

export async function library() {
  await takes();
  await pacing();
}
