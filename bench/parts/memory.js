import { withScope } from '../../tests/e2e/support/index.js';
import { LIMITERS } from '../support/contestants.js';
import { load, meetClients } from '../support/load.js';
import { pin, residentBytes } from '../support/machine.js';
import { figure } from '../support/report.js';
import { scaled } from '../support/rounds.js';

export const MANY_CLIENTS = scaled(1_000_000);

/**
 * How much a limiter's resident memory grows as it meets a million clients.
 * @param {{pid: number, port: number}} server
 */
export async function growthInBytes(server) {
  // One client, who is none of the million, first makes it take what its connections need.
  await load({
    server,
    request: 'GET / HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: 203.0.113.7\r\n\r\n',
    requests: 1000,
  });
  const before = residentBytes(server.pid);
  await meetClients({ server, clients: MANY_CLIENTS });
  return residentBytes(server.pid) - before;
}

export async function memory() {
  for (const [name, start] of Object.entries(LIMITERS)) {
    await withScope(async (scope) => {
      const server = await pin(await start(scope, {}));
      const bytes = await growthInBytes(server);
      // A key counts only if it is still held, which its client's refusal shows.
      const again = await load({ server, clients: MANY_CLIENTS, warmUp: 0, requests: MANY_CLIENTS / 100 });
      const held = (again.statuses[429] ?? 0) / again.answers;
      const target = name === 'throttle' ? { atMost: 28 } : {};
      figure(
        `${name} at a million keys, ${(held * 100).toFixed(1)}% still held`,
        bytes / (MANY_CLIENTS * held),
        'B a key',
        target,
      );
    });
  }
}
