// What a request costs when a table that it is looked up in has ten times its usual size.
import { addressOf, tempFile, withScope } from '../../tests/e2e/support/index.js';
import { GENEROUS, oneRule, startLeanUpstream, startThrottle } from '../support/contestants.js';
import { CLIENTS, PLAIN_GET, addressOfClient, meetClients, race, requestText } from '../support/load.js';
import { pin, residentBytes } from '../support/machine.js';
import { administerClients, denyFiles, proOnlyRule, putOnPro, tokenIssuer, withBearer } from '../support/policies.js';
import { figure } from '../support/report.js';
import { ratio, scaled } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @import { Load } from '../support/load.js' */

const ADMIN = 'admin = "127.0.0.1:0"';
const PLAIN = oneRule(GENEROUS);

/** @type {(count: number, line: (n: number) => string) => string} */
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');

/** @param {number} n */
const padded = (n) => String(n).padStart(8, '0');

/**
 * Each has its usual size, and starts a gateway with a table of the size that is asked for. Where it can be arranged, a
 * request gets its status only if it is found in the table.
 * @type {Record<string, [number, (scope: Scope, size: number) => Promise<Load>]>}
 */
const TABLES = {
  'denied ranges': [
    100_000,
    async (scope, size) => ({ server: await startThrottle(scope, { rest: denyFiles(scope, size) + PLAIN }) }),
  ],
  'bans by hand': [
    1000,
    async (scope, clients) => {
      const server = await startThrottle(scope, { server: ADMIN });
      await administerClients(server, {
        line: 'POST /api/bans',
        json: { key: '{clientAddress}' },
        status: 204,
        clients,
      });
      return { server, clients, status: 403 };
    },
  ],
  overrides: [
    8000,
    async (scope, clients) => {
      const overrides = lines(clients, (n) => `"ip:${addressOfClient(n)}" = "${GENEROUS}"`);
      return {
        server: await startThrottle(scope, { rest: `${oneRule('0/30d')}[rule.overrides]\n${overrides}` }),
        clients,
      };
    },
  ],
  'run-time plans': [
    100_000,
    async (scope, clients) => {
      const server = await startThrottle(scope, { server: ADMIN, rest: proOnlyRule('ip') });
      await putOnPro(server, clients);
      return { server, clients };
    },
  ],
  'verified tokens': [
    2000,
    async (scope, clients) => {
      const { table, token } = tokenIssuer(scope, 'ES256', 'P-256');
      const tokens = lines(clients, (n) => token(padded(n)));
      const server = await startThrottle(scope, { rest: table + proOnlyRule('user') });
      return { server, clients, request: withBearer('{line}'), lines: tempFile(scope, 'tokens', tokens) };
    },
  ],
  sites: [
    100,
    async (scope, clients) => {
      const upstream = `upstream = "http://127.0.0.1:${(await startLeanUpstream(scope)).port}"`;
      const sites = lines(clients, (n) => `[[site]]\nhost = "s${padded(n)}.example.com"\n${upstream}`);
      const request = PLAIN_GET.replace('localhost', 's{number}.example.com');
      return { server: await startThrottle(scope, { rest: PLAIN + sites }), clients, request };
    },
  ],
  'open tickets': [
    9000,
    async (scope, clients) => {
      const { pid, apiUrl } = await startThrottle(scope, {
        server: 'api = "127.0.0.1:0"\nmax_open_tickets = 1_000_000',
      });
      const server = { pid, port: addressOf(apiUrl).port };
      const take = (/** @type {string} */ hold) =>
        requestText('POST /v1/take', JSON.stringify({ rule: 'all', key: 'ip:{clientAddress}', ticket: true, hold }));
      await meetClients({ server, clients, request: take('1h') });
      return { server, clients, request: take('1ms') };
    },
  ],
};

export async function tables() {
  for (const [name, [usual, start]] of Object.entries(TABLES)) {
    await withScope(async (scope) => {
      const holding = async (/** @type {number} */ size) => {
        const contestant = { status: 200, clients: CLIENTS, ...(await start(scope, size)) };
        await meetClients({ ...contestant, server: await pin(contestant.server) });
        return contestant;
      };
      const contestants = { usual: await holding(scaled(usual)), large: await holding(scaled(10 * usual)) };
      const samples = await race(contestants, { count: 11 });
      const large = `${(10 * usual).toLocaleString('en')} ${name}`;
      figure(`CPU time a request: ${large}, against a tenth`, ratio(samples.usual, samples.large, 'perCpuSecond'), 'x');
      figure(`resident memory with ${large}`, residentBytes(contestants.large.server.pid) / 1e6, 'MB');
    });
  }
}
