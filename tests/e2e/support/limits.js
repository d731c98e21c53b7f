// For input far past the limits of docs/limits.md, to programs that die if they spend much memory or time on it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import { request } from './http.js';
import { startGateway } from './programs.js';
import { defer } from './scope.js';
import { connect } from './sockets.js';
import { TIMEOUT_MS } from './wait.js';

/** @import { RequestOptions } from './http.js' */
/** @import { Scope } from './scope.js' */
/** @import { RawSocket } from './sockets.js' */
/** @typedef {(scope: Scope, url: string) => Promise<{status: number, body: string}>} Send */

export const MIB = 1 << 20;
export const HUGE = 10 ** 15;
export const cap = { bytes: 128 * MIB, cpuSeconds: 5 };

/** A sanitizer run has no cap, and would spend minutes on getting as far as the larger limits. */
export const CAPPED_ONLY = { skip: process.env.THROTTLE_SANITIZER ? 'it needs the cap' : false };

/** @type {<T>(count: number, make: (at: number) => T) => T[]} */
export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** @param {number} length */
export const text = (length) => 'a'.repeat(length);

export const rule = (lines = '', { name = 'r', limit = '"1000/1h sliding"' } = {}) =>
  `[[rule]]\nname = "${name}"\nlimit = ${limit}\n${lines}\n`;

/** @type {(line: string, ...headers: string[]) => string} */
export const head = (line, ...headers) => [`${line} HTTP/1.1`, 'Host: localhost', ...headers, ''].join('\r\n');

/**
 * A capped gateway of one worker, since each thread's stack counts against the cap.
 * @param {Scope} scope
 * @param {string} settings what follows the first line of `[server]`
 * @param {string[]} args
 */
export const startCapped = (scope, settings, args = []) =>
  startGateway(scope, { cap, args, policy: `[server]\nthreads = 1\n${settings}\n${rule()}` });

/**
 * Writes `opening`, then `filler` over and over until the other end answers or closes.
 * @param {RawSocket} connection
 * @param {string} opening
 */
export async function pour(connection, opening, filler = '') {
  connection.write(opening);
  const piece = Buffer.alloc(filler.length * Math.ceil(65_536 / (filler.length || 1)), filler);
  for (let sent = 0; filler && !connection.received && !connection.closed; sent += piece.length) {
    assert.ok(sent < 2 * cap.bytes, 'it goes on reading');
    await new Promise((done) => connection.socket.write(piece, () => setImmediate(done)));
  }
}

/**
 * Raw bytes, for `pour`, to which the answer is a JSON error.
 * @type {(opening: string, filler?: string) => Send}
 */
export const raw = (opening, filler) => async (scope, url) => {
  const client = await connect(scope, url);
  await pour(client, opening, filler);
  const [answerHead, body] = (await client.readUntil(/"errors":.*\]\}/)).split('\r\n\r\n');
  return { status: Number(answerHead.split(' ')[1]), body };
};

/** @type {(target: string, options?: RequestOptions) => Send} */
export const whole = (target, options) => (_, url) => request(url, { target, ...options });

/**
 * Sends that many requests at once, over as many HTTP/2 connections as it takes. The list grows as they are answered.
 * @param {Scope} scope
 * @param {string} url
 * @param {number} count
 * @param {http2.OutgoingHttpHeaders} headers
 */
export async function openStreams(scope, url, count, headers) {
  const STREAMS_OF_A_CONNECTION = 128;
  /** @type {Array<{status?: number, body: string}>} */
  const answers = [];
  for (let left = count; left > 0; left -= STREAMS_OF_A_CONNECTION) {
    const session = http2.connect(url).on('error', () => {});
    defer(scope, () => session.destroy());
    await once(session, 'remoteSettings', { signal: AbortSignal.timeout(TIMEOUT_MS) });
    times(Math.min(left, STREAMS_OF_A_CONNECTION), () => session.request(headers)).forEach((stream) => {
      stream
        .on('error', () => {})
        .on('response', ({ ':status': status }) => {
          let body = '';
          stream.on('data', (piece) => (body += piece)).on('end', () => answers.push({ status, body }));
        });
    });
  }
  return answers;
}

/**
 * @param {{test(name: string, body: (t: Scope) => Promise<void>): Promise<void>}} t
 * @param {string} url
 * @param {() => Promise<{status: number}>} stillAnswers
 * @param {Array<[string, Send, number, RegExp]>} rows a name, what to send, and the status and message that come back
 */
export async function expectRefusals(t, url, stillAnswers, rows) {
  for (const [name, send, status, message] of rows) {
    await t.test(name, async (t) => {
      const answer = await send(t, url);
      assert.equal(answer.status, status, answer.body);
      assert.match(JSON.parse(answer.body).message, message);
      assert.ok(answer.body.length < 1000, 'the error repeats the input');
      assert.equal((await stillAnswers()).status, 200);
    });
  }
}
