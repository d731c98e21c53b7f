// The traffic of the whole process, its busiest keys, and what it runs on.

import { BarChart, timeBars } from '../../report/chart.js';
import { counted, element, formatCount, formatShare, tiles } from '../../report/widgets.js';
import { byId, factList, fill } from './dom.js';
import { keyButton } from './look_up.js';
import { RowList } from './rows.js';
import { causeInWords } from './words.js';

/** @import { Overview } from "./dashboard.js" */
/** @typedef {Record<"allowed" | "refused" | "would_refuse", number[]>} History */
/** @typedef {Record<"in_flight" | "waiting" | "refused_in_flight" | "delayed" | "waited_ms" | "left", number>} Flow */
/** @typedef {{ rule: string, key: string, count: number }} KeyCount */

const SPAN_STEPS = 30; // Charts grow five minutes at a time, which keeps their ticks whole minutes apart.

const chart = new BarChart('Requests in each 10 seconds');
byId('traffic-chart').append(chart.node);

/** @type {RowList<KeyCount>} */
const busiest = new RowList('busiest', {
  identify: ({ rule, key }) => `${rule} ${key}`,
  draw: ({ rule, key, count }) => [
    element('div', 'name', keyButton(key), ' ', element('span', 'muted', rule || 'shut out')),
    element('div', 'now', formatCount(count)),
  ],
  gone: '',
});

/**
 * Every chart of the page has the same steps.
 * @param {History} history
 * @param {Overview} overview
 */
export function seriesOf(history, overview) {
  const steps = SPAN_STEPS * Math.ceil(overview.history.allowed.length / SPAN_STEPS);
  const padded = (/** @type {number[]} */ values) => [...Array(steps - values.length).fill(0), ...values];
  /** @type {import("../../report/chart.js").Series[]} */
  const series = [
    { name: 'allowed', tone: 'allowed', values: padded(history.allowed) },
    { name: 'refused', tone: 'refused', values: padded(history.refused) },
    { name: 'would be refused', tone: 'shadow', values: padded(history.would_refuse) },
  ];
  return series.filter(({ tone, values }) => tone !== 'shadow' || values.some(Boolean));
}

/**
 * @param {History} history
 * @param {Overview} overview
 */
export function barsOf(history, overview) {
  const series = seriesOf(history, overview);
  const start = overview.step_began_ms - ((series[0]?.values.length ?? 0) - 1) * overview.step_ms;
  const bars = timeBars({ start, step: overview.step_ms, series });
  return { ...bars, ticks: bars.ticks?.map((time) => time.slice(0, 'HH:MM'.length)) };
}

/** @param {Flow} flow */
export function waitsInWords({ delayed, waited_ms, left }) {
  return delayed > 0
    ? `${formatCount(Math.round(waited_ms / delayed))} ms on average; ${formatCount(left)} gave up`
    : '';
}

/** @param {Flow} flow */
function flowTiles(flow) {
  return tiles([
    { label: 'In flight', value: formatCount(flow.in_flight), note: 'places held now' },
    { label: 'Waiting', value: formatCount(flow.waiting), note: 'now' },
    { label: 'Have waited', value: formatCount(flow.delayed), note: 'since the start' },
  ]);
}

/** @param {Overview} overview */
function serverFacts({ version, policy_file, reloads, store, durable, connections, denied_ranges }) {
  const latency = store.calls > 0 ? `, ${(store.latency_sum_us / store.calls / 1000).toFixed(2)} ms a call` : '';
  const redis = `${store.name}${latency}, ${counted(store.errors, 'error')}`;
  const counters = `${formatCount(store.keys)} of ${formatCount(store.max_keys)} counters`;
  return factList([
    ['Version', version],
    ['Policy', `${policy_file ?? 'no file'}${reloads > 0 ? `, reloaded ${counted(reloads, 'time')}` : ''}`],
    ['Store', store.is_redis ? redis : `memory, ${durable ? 'with a state file' : 'lost in a restart'}`],
    ['In memory', `${counters}, ${formatCount(store.evictions)} evicted`],
    ['Deny list', denied_ranges > 0 && counted(denied_ranges, 'range')],
    ['Connections', `${formatCount(connections)} open`],
  ]);
}

/** @param {Overview} overview */
export function showTraffic(overview) {
  const { requests, refused_by, flow } = overview;
  chart.update(barsOf(overview.history, overview));
  const causes = /** @type {[import("./words.js").Cause, number][]} */ (Object.entries(refused_by));
  const refused = causes.reduce((sum, [, count]) => sum + count, 0);
  const reasons = causes.flatMap(([cause, count]) => (count > 0 ? `${formatCount(count)} ${causeInWords(cause)}` : []));
  fill(
    byId('totals'),
    element('strong', '', `${formatShare(refused, requests)} refused`),
    ` of ${counted(requests, 'request')} since the start`,
    element('div', 'muted', reasons.join(', ')),
  );
  fill(byId('flows'), flow ? flowTiles(flow) : '');
  busiest.show(overview.busiest, 'No key has been counted of late.');
  fill(byId('server'), serverFacts(overview));
}
