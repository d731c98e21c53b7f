// A policy as a site would have it: TLS, a deny list, a login rule, plans from a JWT, and places in flight.
import { tempFile } from '../../tests/e2e/support/index.js';
import { BY_QUERY, OVER_HTTP2, raceOverTls, startEdges } from '../support/edges.js';
import { FORM_TYPE, LOGIN_FORM, denyFiles, loginRule, proOnlyRule, tokenIssuer } from '../support/policies.js';
import { figure } from '../support/report.js';
import { ratio } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */

/** @param {Scope} scope */
export async function realistic(scope) {
  const { table, token } = tokenIssuer(scope, 'RS256', 'rsa');
  const api = `${proOnlyRule('query:client')}match = "/api/**"\nin_flight = 64\n`;
  const whole = denyFiles(scope, 100_000) + table + loginRule(1e9) + api;
  const servers = await startEdges(scope, { realistic: whole, 'one rule': BY_QUERY });
  const visitor = [...OVER_HTTP2, '-H', 'x-forwarded-for: 110.105.150.150'];
  const form = tempFile(scope, 'form', LOGIN_FORM.replace('{number}', '42'));
  const kinds = [
    { name: 'API calls', path: '/api/items/42', flags: ['-H', `authorization: Bearer ${token('42')}`] },
    { name: 'logins', path: '/login', flags: ['-H', `content-type: ${FORM_TYPE}`, '-d', form] },
  ];
  for (const { name, path, flags } of kinds) {
    const samples = await raceOverTls(scope, servers, path, [...visitor, ...flags]);
    for (const other of ['one rule', 'nginx']) {
      const times = ratio(samples.realistic, samples[other], 'perCpuSecond');
      figure(`a realistic policy, ${name}, against ${other}`, times, 'x');
    }
  }
}
