// Pieces of policy that several benchmarks use, and the requests that go with them.
import { addressOf, tempFile } from '../../tests/e2e/support/index.js';
import { jwks, signer } from '../../tests/e2e/support/jwt.js';
import { GENEROUS } from './contestants.js';
import { PLAIN_GET, meetClients, requestText } from './load.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */
/** @typedef {{pid: number, adminUrl: string}} Administered */

export const FORM_TYPE = 'application/x-www-form-urlencoded';
export const LOGIN_FORM = `csrfmiddlewaretoken=${'aB3x'.repeat(16)}&username=user{number}%40example.com&password=tr0ub4dor%263&next=%2F`;

/** @param {number} count attempts an hour */
export const loginRule = (count) => `
[[rule]]
name = "login-by-account"
match = "POST /login"
by = "field:username"
limit = "${count}/1h sliding"
reset = [{ status = "302", cookie = "sessionid" }]
remember = "30d"
`;

/**
 * A client whose plan was not found is refused, which fails the race.
 * @param {string} by
 */
export const proOnlyRule = (by) =>
  `[[rule]]\nname = "all"\nby = "${by}"\nlimit = "0/30d"\nplans = { pro = "${GENEROUS}" }\n`;

/**
 * A line of `[client]` that denies up to a million ranges, of which no two can be joined. Half lie between the load's
 * own addresses, from 110.100.100.100 on, so that look-ups do not all take one way through the list.
 * @param {Scope} scope
 * @param {number} count
 */
export function denyFiles(scope, count) {
  /** @type {(share: number, line: (i: number) => string) => string[]} */
  const lines = (share, line) => Array.from({ length: share * count }, (_, i) => line(i));
  /** @type {(i: number, unit: number, base: number) => number} */
  const digit = (i, unit, base) => Math.floor(i / unit) % base;
  const ranges = [
    ...lines(0.5, (i) => {
      const second = 100 + (i % 10) + 10 * digit(i, 50_000, 10);
      return `110.${second}.${100 + digit(i, 10, 100)}.${2 * digit(i, 1000, 50)}`;
    }),
    ...lines(
      0.4,
      (i) => `${11 + (i % 80)}.${digit(i, 320, 125)}.${64 * digit(i, 80, 4) + 2 * digit(i, 40_000, 10)}.0/24`,
    ),
    ...lines(0.1, (i) => `2001:db${digit(i, 10_000, 10)}:${(2 * (i % 10_000)).toString(16)}::/48`),
  ];
  return `deny_files = ["${tempFile(scope, 'deny.txt', ranges.join('\n'))}"]\n`;
}

/**
 * The table `[jwt]`, and tokens on the plan "pro" that it accepts.
 * @param {Scope} scope
 * @param {string} algorithm
 * @param {string} keyType
 */
export function tokenIssuer(scope, algorithm, keyType) {
  const key = signer('2030-01', algorithm, keyType);
  const claims = {
    iss: 'https://auth.example.com/',
    plan: 'pro',
    scope: 'openid profile email read:items write:items',
  };
  const keys = tempFile(scope, 'jwks.json', jwks(key));
  return {
    table: `[jwt]\nkeys = "${keys}"\nissuer = "${claims.iss}"\naudience = "our-api"\nplan_claim = "plan"\n`,
    token: (/** @type {string} */ user) => key.token({ ...claims, sub: `auth0|${user}` }),
  };
}

/** @param {string} token */
export const withBearer = (token) => PLAIN_GET.replace('Accept:', `Authorization: Bearer ${token}\r\nAccept:`);

/**
 * Sends the admin listener one request for each client.
 * @param {Administered} gateway
 * @param {{line: string, json: object, status: number, clients: number}} call
 */
export function administerClients({ pid, adminUrl }, { line, json, ...load }) {
  const request = requestText(line, JSON.stringify(json)).replace(/X-Forwarded-For: .*\r\n/, '');
  return meetClients({ server: { pid, port: addressOf(adminUrl).port }, request, ...load });
}

/**
 * @param {Administered} gateway
 * @param {number} clients
 */
export const putOnPro = (gateway, clients) =>
  administerClients(gateway, { line: 'PUT /api/plans/{clientAddress}', json: { plan: 'pro' }, status: 204, clients });
