import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { get, PREFACE } from '../../tests/e2e/support/frames.js';
import { defer, dial, withScope } from '../../tests/e2e/support/index.js';
import { IDLE_CONNECTIONS, OVER_HTTP2, raceOverTls, startEdges } from '../support/edges.js';
import { residentBytes } from '../support/machine.js';
import { figure } from '../support/report.js';
import { ratio } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @import { Server } from '../support/edges.js' */

/** Each has 64 requests under way. `request` is one as a new connection sends it. */
const PROTOCOLS = {
  'HTTP/2': { flags: OVER_HTTP2, alpn: 'h2', request: Buffer.concat([PREFACE, get(1)]) },
  'HTTP/1.1': { flags: ['--h1', '-c', '64'], alpn: 'http/1.1', request: 'GET / HTTP/1.1\r\nHost: a\r\n\r\n' },
};

/** @param {Scope} scope */
export async function tls(scope) {
  const servers = await startEdges(scope);
  for (const [name, { flags }] of Object.entries(PROTOCOLS)) {
    const samples = await raceOverTls(scope, servers, '/api/items/42', flags);
    const times = ratio(samples.throttle, samples.nginx, 'perCpuSecond');
    figure(`proxying ${name} over TLS, against nginx`, times, 'x', { atLeast: 1.2 });
  }
}

/**
 * How much a server grows by connections that have each had an answer.
 * @param {Scope} scope
 * @param {Server} server
 * @param {{alpn: string, request: string | Buffer}} protocol
 */
async function growthByIdleConnections(scope, { pid, url }, { alpn, request }) {
  const options = { ALPNProtocols: [alpn], secureContext: createSecureContext() };
  /** @type {import('node:net').Socket[]} */
  const sockets = [];
  defer(scope, () => sockets.forEach((socket) => socket.destroy()));
  const before = residentBytes(pid);
  const openMore = async () => {
    for (let left = IDLE_CONNECTIONS / 8; left > 0; left--) {
      const socket = await dial(url, options);
      sockets.push(socket);
      socket.write(request);
      await once(socket, 'data');
    }
  };
  await Promise.all(Array.from({ length: 8 }, openMore));
  await sleep(2000);
  if (sockets.some((socket) => socket.destroyed)) throw new Error(`${url} has closed idle connections`);
  return residentBytes(pid) - before;
}

export async function idle() {
  for (const [protocolName, protocol] of Object.entries(PROTOCOLS)) {
    for (const name of ['throttle', 'nginx']) {
      await withScope(async (scope) => {
        const bytes = await growthByIdleConnections(scope, (await startEdges(scope))[name], protocol);
        figure(`${name}, ${IDLE_CONNECTIONS} idle TLS connections of ${protocolName}`, bytes / 1e6, 'MB');
      });
    }
  }
}
