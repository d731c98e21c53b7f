// Shows a link's clicks by day, and where they came from.

import { part, say } from './dom.js';
import { announce, fetchStats } from './links.js';
import { Sheet } from './sheet.js';
import { BarChart, counted, rankedTable, timeBars } from './widgets.js';

/** @import { Link, Stats } from './links.js' */

const DAY_MS = 86_400_000;

/** @param {{ clicks: number }[]} counts */
function sum(counts) {
  return counts.reduce((total, { clicks }) => total + clicks, 0);
}

/**
 * A bar for each of the last `count` days. The server counts days in UTC, and leaves out those without a click.
 * @param {Stats['days']} days
 * @param {number} count
 */
function dailyBars(days, count) {
  const clicksAt = new Map(days.map(({ date, clicks }) => [Date.parse(date), clicks]));
  const today = Math.max(Math.floor(Date.now() / DAY_MS) * DAY_MS, ...clicksAt.keys());
  const start = today - (count - 1) * DAY_MS;
  const values = Array.from({ length: count }, (_, day) => clicksAt.get(start + day * DAY_MS) ?? 0);
  return timeBars({ start, step: DAY_MS, timeZone: 'UTC', series: [{ name: 'clicks', tone: 'allowed', values }] });
}

/**
 * @param {HTMLElement} node
 * @param {Stats} stats
 */
function drawStats(node, { clicks, days, referrers }) {
  part(node, '.total').textContent = counted(clicks, 'click');
  const undated = clicks - sum(days);
  say(part(node, '.undated'), undated > 0 ? `${counted(undated, 'click')} with no day on record.` : '');

  const chart = new BarChart('By day (UTC)');
  for (const radio of node.querySelectorAll('input')) {
    radio.onchange = () => chart.update(dailyBars(days, Number(radio.value)));
    if (radio.checked) chart.update(dailyBars(days, Number(radio.value)));
  }
  const rows = referrers.map((referrer) => ({ label: referrer.host, counts: [referrer.clicks] }));
  if (clicks > sum(referrers)) rows.push({ label: 'Direct or unknown', counts: [clicks - sum(referrers)] });
  const table = rankedTable({ caption: 'Referrers', columns: ['Site', 'Clicks'], rows, tone: 'allowed' });
  part(node, '.by-day').replaceChildren(chart.node);
  part(node, '.referrers').replaceChildren(table);
}

/** @param {Link} link */
export function showStats(link) {
  const sheet = new Sheet('Clicks', link, 'stats-sheet');
  sheet.showOnce();
  sheet.load(async () => {
    const stats = await fetchStats(link);
    drawStats(sheet.node, stats);
    if (stats.clicks !== link.clicks) announce({});
  });
}
