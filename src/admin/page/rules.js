// A line for each rule, which opens to its chart and its settings. Those that refuse come first.

import { BarChart, shape } from '../../report/chart.js';
import { counted, element, formatCount } from '../../report/widgets.js';
import { badge, byId, factList, fieldById, fill, say } from './dom.js';
import { RowList } from './rows.js';
import { barsOf, seriesOf, waitsInWords } from './traffic.js';

/** @import { Overview } from "./dashboard.js" */
/** @typedef {Record<"allowed" | "refused" | "would_refuse", number>} Outcomes */
/**
 * @typedef {object} Rule
 * @property {string} name
 * @property {string} limit
 * @property {boolean} shadow
 * @property {string} covers
 * @property {string | null} by
 * @property {Record<"count" | "refund" | "reset" | "remember", string | null>} logins
 * @property {string | null} bans
 * @property {string | null} plans
 * @property {number} overrides
 * @property {number} cost
 * @property {Outcomes} recent
 * @property {Outcomes} total
 * @property {import("./traffic.js").History} [history]
 * @property {import("./traffic.js").Flow} [flow]
 * @property {{ source: string, total: number, missing: number }} [costs]
 */

const FEWEST_TO_FILTER = 10;

const filterField = fieldById('rule-filter');
/** @type {WeakMap<Element, BarChart>} */
const charts = new WeakMap();
/** @type {Overview} */
let latest;

/** @param {Rule} rule */
function sparkline({ history }) {
  const drawing = shape('svg', { 'aria-hidden': 'true', preserveAspectRatio: 'none' });
  if (!history) return drawing;
  const series = seriesOf(history, latest);
  let tops = series[0]?.values.map((_, step) => series.reduce((sum, { values }) => sum + (values[step] ?? 0), 0)) ?? [];
  const most = Math.max(1, ...tops);
  drawing.setAttribute('viewBox', `0 ${-most} ${tops.length} ${most}`);
  // Each tone is drawn from the floor, and the next one in front of it.
  for (const { tone, values } of series.toReversed()) {
    drawing.append(shape('path', { class: tone, d: `M0 0${tops.map((top) => `V${-top}h1`).join('')}V0z` }));
    tops = tops.map((top, step) => top - (values[step] ?? 0));
  }
  return drawing;
}

/** @param {Rule} rule */
function marksOf({ shadow, flow, costs }) {
  const marks = [
    shadow && badge('warn', 'shadow'),
    flow && flow.in_flight > 0 && badge('calm', `${formatCount(flow.in_flight)} running`),
    flow && flow.waiting > 0 && badge('warn', `${formatCount(flow.waiting)} waiting`),
    costs && costs.total > 0 && badge('calm', `${formatCount(costs.total)} charged`),
  ];
  return marks.flatMap((mark) => (mark ? [' ', mark] : []));
}

/** @param {Outcomes} outcomes */
function tally({ allowed, refused, would_refuse }) {
  const matched = allowed + refused + would_refuse;
  const of = element('span', 'muted', ` of ${formatCount(matched)}`);
  if (refused > 0) return [element('strong', 'bad', `${formatCount(refused)} refused`), of];
  if (would_refuse > 0) return [element('strong', 'warn', `would refuse ${formatCount(would_refuse)}`), of];
  return [element('span', 'muted', matched > 0 ? `${formatCount(matched)} allowed` : 'no requests')];
}

/** @param {Rule} rule */
function factsOf({ covers, by, logins, bans, plans, overrides, cost, costs, flow, total }) {
  const would = total.would_refuse > 0 ? `, ${formatCount(total.would_refuse)} would be refused` : '';
  return factList([
    ['Covers', covers],
    ['Counts by', by],
    ['Counts only', logins.count],
    ['Refunds after', logins.refund],
    ['Resets after', logins.reset],
    ['Remembers', logins.remember && `an address that has signed in, for ${logins.remember}`],
    ['Bans for', bans],
    ['Plans', plans],
    ['Overrides', overrides > 0 && `${formatCount(overrides)} in the policy's file`],
    ['Cost', costs ? `${costs.source}, known afterwards` : cost !== 1 && formatCount(cost)],
    ['Since the start', `${formatCount(total.allowed)} allowed, ${formatCount(total.refused)} refused${would}`],
    ['Charged', costs ? `${formatCount(costs.total)}; ${counted(costs.missing, 'response')} told no cost` : null],
    ['Found no place', flow?.refused_in_flight ? formatCount(flow.refused_in_flight) : null],
    ['Waited', flow?.delayed ? `${formatCount(flow.delayed)}: ${waitsInWords(flow)}` : null],
  ]);
}

/** @param {Rule} rule */
function ruleLine(rule) {
  const limit = element('span', 'muted', rule.limit);
  const name = element('span', 'name', element('strong', '', rule.name), ' ', limit, ...marksOf(rule));
  const summary = element('summary', '', name, sparkline(rule), element('span', 'now', ...tally(rule.recent)));
  const details = element('details', '', summary, element('div', 'rule-chart'), factsOf(rule));
  details.dataset.rule = rule.name;
  return [details];
}

const list = new RowList('rules', {
  identify: (/** @type {Rule} */ { name }) => name,
  draw: ruleLine,
  gone: 'not listed',
});

function drawOpenCharts() {
  for (const details of byId('rules').querySelectorAll('details')) {
    const place = details.querySelector('.rule-chart');
    if (!details.open || !place) continue;
    const history = latest.rules.find(({ name }) => name === details.dataset.rule)?.history;
    const chart = charts.get(place) ?? new BarChart('In each 10 seconds');
    charts.set(place, chart);
    if (history) chart.update(barsOf(history, latest));
    if (!history) chart.node.remove();
    else if (!chart.node.isConnected) place.append(chart.node);
  }
}

/** Within each kind they keep the policy's order, so that a line seldom moves. */
function urgency(/** @type {Rule} */ { recent }) {
  return [recent.refused, recent.would_refuse, recent.allowed, 1].findIndex((count) => count > 0);
}

/** @param {Overview} overview */
export function showRules(overview) {
  latest = overview;
  const { rules, rule_count, rules_matching } = overview;
  list.show(
    rules.toSorted((a, b) => urgency(a) - urgency(b)),
    rule_count > 0 ? 'No rule matches the filter.' : 'The policy has no rule: calls to the API bring their own limits.',
  );
  drawOpenCharts();
  fill(byId('rule-count'), `${formatCount(rule_count)}, over the last 15 minutes`);
  byId('rule-filter-box').hidden = rule_count < FEWEST_TO_FILTER && filterField.value === '';
  const more = rules_matching - rules.length;
  say(
    'more-rules',
    more > 0 ? `${counted(more, 'quieter rule is', 'quieter rules are')} not shown: filter to find one.` : '',
  );
}

export function ruleFilter() {
  return filterField.value.trim();
}

/** @param {() => unknown} refresh */
export function onRuleFilter(refresh) {
  filterField.oninput = () => {
    list.reorderNext();
    refresh();
  };
}

byId('rules').addEventListener('toggle', drawOpenCharts, { capture: true });
