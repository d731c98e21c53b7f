// The report's data, as docs/replay.md describes it, and the pieces that all its sections use.
import { BarChart, timeBars } from '../../../report/chart.js';
import { element } from '../../../report/widgets.js';

/** @typedef {{ allowed: number[], refused: number[], would_refuse: number[] }} Course */
/** @typedef {{ key: string, user_agent: string }} Client */
/** @typedef {Client & { refused: number, requests: number, why: string }} RefusedClient */
/** @typedef {Client & { bans: number, first_ms: number, until_ms: number, refused: number }} BannedClient */
/**
 * @typedef {object} Suggestion
 * @property {string} spares
 * @property {string} limit
 * @property {string} advice
 * @property {number} clients_over
 * @property {(Client & { requests: number, peak: number })[]} top_clients
 */
/**
 * @typedef {object} Spread
 * @property {string} limit
 * @property {string} audience
 * @property {number} median
 * @property {number} highest
 * @property {number} outliers
 * @property {boolean} crowd_is_suspect
 * @property {{ from: number, to: number, within_limit: number, over_limit: number }[]} bands
 * @property {Suggestion[]} suggestions
 */
/**
 * @typedef {object} RuleDetails
 * @property {string} name
 * @property {string} limit
 * @property {string} ban
 * @property {boolean} shadow
 * @property {boolean} unreliable
 * @property {number} [cost]
 * @property {RefusedClient[]} top_clients
 * @property {BannedClient[]} top_banned
 * @property {{ path: string, refused: number }[]} top_paths
 * @property {Spread[]} peak_use
 * @property {Course} timeline
 */
/**
 * @typedef {RuleDetails & Record<'matched' | 'refused' | 'would_refuse' | 'clients' | 'clients_refused' | 'bans' |
 *   'clients_banned' | 'refused_in_flight' | 'most_in_flight' | 'delayed' | 'longest_delay_ms', number>} Rule
 */
/**
 * @typedef {object} Traffic
 * @property {number} clients
 * @property {Record<string, number>} statuses
 * @property {(Client & { requests: number, peaks: Record<string, number> })[]} top_clients
 * @property {{ method: string, path: string, requests: number }[]} top_paths
 * @property {(Spread & { window: string })[]} rates
 * @property {{ requests: number }} hidden
 * @property {string[]} proxy_notices
 * @property {string} next
 */
/**
 * @typedef {object} SummaryDetails
 * @property {Rule[]} rules
 * @property {Traffic} [traffic]
 * @property {RefusedClient[]} top_denied
 * @property {import('../../../report/widgets.js').Finding[]} findings
 * @property {string[]} notes
 * @property {{ file: string, line: number, cause: string }[]} skipped_lines
 * @property {string[]} files
 * @property {Course} timeline
 */
/**
 * @typedef {SummaryDetails & Record<'requests' | 'refused' | 'would_refuse' | 'denied' | 'clients_denied' | 'delayed' |
 *   'skipped' | 'first_ms' | 'last_ms' | 'timeline_start_ms' | 'timeline_step_ms', number>} Summary
 */

/** @type {Summary} */
export const summary = JSON.parse(document.getElementById('summary')?.textContent ?? '');

export const utc = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short', timeZone: 'UTC' });

/**
 * @param {string} title
 * @param {...Node} content
 */
export function section(title, ...content) {
  const node = element('section', 'stack', element('h2', '', title), ...content);
  node.ariaLabel = title;
  return node;
}

/**
 * @param {string} title
 * @param {Course} course
 * @param {string} allowed What to call the requests that nothing refuses.
 */
export function courseChart(title, course, allowed = 'allowed') {
  /** @type {import('../../../report/chart.js').Series[]} */
  const series = [
    { name: allowed, tone: 'allowed', values: course.allowed },
    { name: 'would be refused', tone: 'shadow', values: course.would_refuse },
    { name: 'refused', tone: 'refused', values: course.refused },
  ];
  const bars = timeBars({
    start: summary.timeline_start_ms,
    step: summary.timeline_step_ms,
    series: series.filter(({ values }) => values.some(Boolean)),
    timeZone: 'UTC',
  });
  return new BarChart(title, bars).node;
}
