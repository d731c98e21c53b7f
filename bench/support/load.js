import { randomInt } from 'node:crypto';
import { program } from '../../tests/e2e/support/index.js';
import { succeed } from './machine.js';
import { table } from './report.js';
import { rounds, scaled } from './rounds.js';

/**
 * @typedef {object} Load
 * @property {{pid: number, port: number}} server
 * @property {number} [status] what every answer must be
 * @property {string} [request] with the placeholders of bench/load/generator.hpp
 * @property {string} [lines] a file with one for each client
 * @property {number} [connections]
 * @property {number} [clients]
 * @property {number} [rate] requests a second; by default as many as the server takes
 * @property {number} [warmUp] requests that are sent first and not counted
 * @property {number} [requests] it stops after so many...
 * @property {number} [ms] ...or so long
 */

export const CLIENTS = scaled(100_000);

/**
 * @param {string} line the method and the target
 * @param {string} [body]
 * @param {string} [type] the body's
 */
export function requestText(line, body = '', type = 'application/json') {
  const framing = body && `Content-Type: ${type}\r\nContent-Length: ${body.length}\r\n`;
  const headers = 'Host: localhost\r\nUser-Agent: bench/1.0\r\nAccept: */*\r\nX-Forwarded-For: {clientAddress}\r\n';
  return `${line} HTTP/1.1\r\n${headers}${framing}\r\n${body}`;
}

export const PLAIN_GET = requestText('GET /api/items/42');

/**
 * As bench/load/generator.cpp has it.
 * @param {number} client
 */
export function addressOfClient(client) {
  const parts = [10_000, 100, 1].map((unit) => 100 + (Math.floor(client / unit) % 100));
  return [110 + Math.floor(client / 1_000_000), ...parts].join('.');
}

/**
 * Runs the load generator once.
 * @param {Load} options
 */
export async function load({ server: { pid, port }, status, ...options }) {
  const { connections = 64, clients = CLIENTS } = options;
  const defaults = {
    request: PLAIN_GET,
    lines: '/dev/null',
    rate: 0,
    warmUp: 4 * connections,
    requests: 1e12,
    ms: 300_000,
  };
  const settings = { ...defaults, ...options, connections, clients, pid, port, firstTurn: randomInt(clients) };
  const { stdout } = await succeed(
    program('bench_load'),
    Object.entries(settings).map((setting) => setting.join('=')),
  );
  /** @type {Record<'answers' | 'seconds' | 'cpuSeconds' | 'p50' | 'p99', number> & {statuses: Record<number, number>}} */
  const result = JSON.parse(stdout);
  if (status && Object.keys(result.statuses).join() !== String(status)) {
    throw new Error(`every answer should have been ${status}, but they were ${JSON.stringify(result.statuses)}`);
  }
  return { ...result, perCpuSecond: result.answers / result.cpuSeconds, perSecond: result.answers / result.seconds };
}

/**
 * One request from each client, which must be allowed, or get the status that is given.
 * @param {Load} options
 */
export const meetClients = (options) =>
  load({ status: 200, ...options, warmUp: 0, requests: options.clients ?? CLIENTS });

export const RATE_HEADINGS = { perCpuSecond: 'a CPU second', perSecond: 'a second', p50: 'p50 µs', p99: 'p99 µs' };

/**
 * Loads the contestants in turn, in short slices, and prints their medians.
 * @param {Record<string, Load>} contestants
 */
export async function race(contestants, { count = 30, ms = 250 } = {}) {
  const samples = await rounds(count, contestants, (contestant) => load({ ms: scaled(ms), ...contestant }));
  table(samples, RATE_HEADINGS);
  return samples;
}
