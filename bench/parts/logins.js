// What reading a login's field, and a long deny list, cost a proxied request.
import { GENEROUS, oneRule, proxyingVariants } from '../support/contestants.js';
import { race, requestText } from '../support/load.js';
import { FORM_TYPE, LOGIN_FORM, denyFiles, loginRule } from '../support/policies.js';
import { figure } from '../support/report.js';
import { ratio } from '../support/rounds.js';

/** @import { Scope } from '../../tests/e2e/support/scope.js' */

const FORM = requestText('POST /login', LOGIN_FORM, FORM_TYPE);

/** @param {Scope} scope */
export async function logins(scope) {
  const plain = oneRule(GENEROUS);
  const forms = await race(await proxyingVariants(scope, { plain, field: loginRule(1000) }, FORM));
  figure('a login rule by field, against plain proxying', ratio(forms.field, forms.plain, 'perCpuSecond'), 'x', {
    atLeast: 0.8,
  });

  const deny = denyFiles(scope, 100_000) + plain;
  const lists = await race(await proxyingVariants(scope, { plain, deny }));
  figure('100,000 denied ranges, against plain proxying', ratio(lists.deny, lists.plain, 'perCpuSecond'), 'x', {
    atLeast: 0.95,
  });
}
