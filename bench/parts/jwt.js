// What a token that has been verified before costs a proxied request.
import { GENEROUS, oneRule, proxyingVariants } from '../support/contestants.js';
import { race } from '../support/load.js';
import { proOnlyRule, tokenIssuer, withBearer } from '../support/policies.js';
import { figure } from '../support/report.js';
import { ratio } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */

/** @param {Scope} scope */
export async function jwt(scope) {
  const { table, token } = tokenIssuer(scope, 'RS256', 'rsa');
  const request = withBearer(token('5f7c8ec7c33c6c004bbafe82'));
  const verifying = table + proOnlyRule('ip');
  const rounds = await race(await proxyingVariants(scope, { plain: oneRule(GENEROUS), verifying }, request));
  figure('a JWT seen before, against plain proxying', ratio(rounds.verifying, rounds.plain, 'perCpuSecond'), 'x', {
    atLeast: 0.8,
  });
}
