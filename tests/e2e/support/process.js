import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { defer } from './scope.js';
import { TIMEOUT_MS, waitUntil } from './wait.js';

/** @import { Scope } from './scope.js' */
/**
 * @typedef {object} Options
 * @property {Record<string, string | undefined>} [env] added to the environment
 * @property {string} [cwd]
 * @property {string | Buffer} [input] standard input
 * @property {{bytes: number, cpuSeconds: number}} [cap] on its heap and stacks, and on its time; none under a sanitizer
 * @property {number} [openFiles] as `ulimit -n`
 */

const ROOT = fileURLToPath(new URL('../../..', import.meta.url));
const SANITIZER_REPORT = /(ERROR|WARNING|FATAL): \w+Sanitizer|:\d+:\d+: runtime error: /;
// A developer's own settings must not reach the programs under test, but for the one that chooses what is tested.
const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(THROTTLE|SHORTENER)_(?!IO_URING$)/.test(name)),
);

/** @type {Set<Process>} */
const running = new Set();
process.on('exit', () => running.forEach((child) => child.killGroup()));
process.once('SIGINT', () => process.exit(130));
process.once('SIGTERM', () => process.exit(143));

/** @param {string} relative a path in the checkout */
export const sourceFile = (relative) => join(ROOT, relative);

/** @param {string} name a program that we build */
export const program = (name) => resolve(ROOT, process.env.THROTTLE_BIN ?? 'build/bin', name);

/**
 * Where someone else's program is, if it is on PATH or among those that `make` fetched.
 * @param {string} name
 */
export function findTool(name) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', sourceFile('.tools/bin')];
  return folders.map((folder) => resolve(folder, name)).find((path) => existsSync(path));
}

/** @param {string} name a program that `make` installs */
export function tool(name) {
  const path = findTool(name);
  if (!path) throw new Error(`${name} is not on PATH; "make test" and "make bench" install what they need`);
  return path;
}

/**
 * Options for a test that needs a program which Debian lacks: `test('...', needs('traefik'), ...)`.
 * @param {string} name
 */
export const needs = (name) => ({ skip: findTool(name) ? false : `${name} is not on PATH` });

/** A running program, with its output so far in `stdout` and `stderr`. */
export class Process {
  stdout = '';
  stderr = '';
  /** @type {{code: number | null, signal: string | null} | undefined} */
  exit;
  /** Whether the test has seen the exit, and so judges it itself. */
  exitSeen = false;

  /**
   * @param {string} file
   * @param {string[]} args
   * @param {Options} options
   */
  constructor(file, args, { env, cwd, input, cap, openFiles }) {
    this.name = basename(file);
    const limits = openFiles ? [`--nofile=${openFiles}`] : [];
    if (cap && !process.env.THROTTLE_SANITIZER) limits.push(`--data=${cap.bytes}`, `--cpu=${cap.cpuSeconds}`);
    if (limits.length > 0) {
      args = [...limits, '--', file, ...args];
      file = tool('prlimit');
    }
    this.child = spawn(file, args, { cwd, env: { ...CLEAN_ENV, ...env }, detached: true });
    this.pid = this.child.pid ?? NaN;
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.on('error', (error) => (this.stderr += error.message));
    this.child.stdin.on('error', () => {}).end(input); // it need not read all of its input
    running.add(this);
    /** @type {Promise<void>} */
    this.closed = new Promise((done) => {
      this.child.on('close', (code, signal) => {
        this.exit = { code, signal };
        running.delete(this);
        done();
      });
    });
  }

  get log() {
    return this.stdout + this.stderr;
  }

  /** @param {NodeJS.Signals} signal */
  signal(signal) {
    this.child.kill(signal);
  }

  /** Stops it until SIGCONT. Its threads run on for a moment after the signal, so this waits for them. */
  async freeze() {
    this.signal('SIGSTOP');
    const tasks = `/proc/${this.pid}/task`;
    const isStopped = (/** @type {string} */ task) => /\) T /.test(readFileSync(join(tasks, task, 'stat'), 'utf8'));
    await waitUntil(() => readdirSync(tasks).every(isStopped), 'the process to stop');
  }

  /** Kills it and its children. */
  killGroup() {
    try {
      process.kill(-this.pid, 'SIGKILL');
    } catch {
      // They have gone already.
    }
  }

  /**
   * Like `waitUntil`, but fails at once, with the log, if the program ends.
   * @template T
   * @param {() => T | Promise<T>} probe
   * @param {string} what
   */
  until(probe, what) {
    const whileAlive = async () => {
      const ended = this.exit;
      const value = await probe();
      if (!value && ended) throw this.failure(`ended while we waited for ${what}`);
      return value;
    };
    return waitUntil(whileAlive, () => `${what}. The log of ${this.name}:\n${this.log}`);
  }

  /**
   * Waits until the log matches `pattern`, and returns the match.
   * @param {RegExp} pattern
   * @param {number} [from] an earlier `stderr.length`, to look only at what has come since
   */
  waitForLog(pattern, from) {
    return this.until(() => (from === undefined ? this.log : this.stderr.slice(from)).match(pattern), String(pattern));
  }

  /** Waits for it to end, and kills it if that takes too long. */
  async wait(timeoutMs = TIMEOUT_MS) {
    this.exitSeen = true;
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      this.killGroup();
    }, timeoutMs);
    await this.closed;
    clearTimeout(timer);
    if (late) throw this.failure(`did not end within ${timeoutMs} ms`);
    if (SANITIZER_REPORT.test(this.stderr)) throw this.failure('has a sanitizer report');
    return { code: this.child.exitCode, signal: this.child.signalCode, stdout: this.stdout, stderr: this.stderr };
  }

  /** @param {NodeJS.Signals} signal */
  stop(signal = 'SIGTERM') {
    this.signal(signal);
    return this.wait();
  }

  /** @param {string} what */
  failure(what) {
    return new Error(`${this.name} ${what} (exit: ${JSON.stringify(this.exit)}):\n${this.log.slice(-20_000)}`);
  }
}

/**
 * Starts one of our programs. When the scope ends it gets SIGTERM and must exit 0, unless the test has itself called
 * `stop` or `wait`.
 * @param {Scope} scope
 * @param {string} file
 * @param {string[]} [args]
 * @param {Options} [options]
 */
export function start(scope, file, args = [], options = {}) {
  const child = new Process(file, args, options);
  defer(scope, async () => {
    const judged = child.exitSeen;
    child.signal('SIGCONT');
    const { code } = await child.stop();
    if (scope.error) scope.diagnostic?.(`${child.name}:\n${child.log.slice(-20_000)}`);
    if (!judged && code !== 0) throw child.failure('ended badly');
  });
  return child;
}

/**
 * Starts someone else's program, which is killed when the scope ends.
 * @param {Scope} scope
 * @param {string} name
 * @param {string[]} [args]
 * @param {Options} [options]
 */
export function startTool(scope, name, args = [], options = {}) {
  const child = new Process(tool(name), args, options);
  defer(scope, () => {
    if (!child.exit) child.killGroup();
    return child.closed;
  });
  return child;
}

/**
 * Runs a command to its end. Any exit status is returned; a crash or a sanitizer report throws.
 * @param {string} file
 * @param {string[]} [args]
 * @param {Options & {timeoutMs?: number}} [options]
 */
export async function run(file, args = [], options = {}) {
  const child = new Process(file, args, options);
  const result = await child.wait(options.timeoutMs);
  if (result.signal || Number.isNaN(child.pid)) throw child.failure('did not run to its end');
  return result;
}
