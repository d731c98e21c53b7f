// Lists of clients, and how their peaks lie.
import { BarChart } from '../../../report/chart.js';
import { element, formatCount } from '../../../report/widgets.js';

/** @import { Client, Spread, Suggestion } from './parts.js' */
/** @typedef {{ client: Client, counts: number[], remark?: string, source?: string, shadow?: boolean }} Row */

/** A longer list scrolls in its place, so that it doesn't push the rest of the report away. */
const SHORT_LIST = 10;
const ROWS_AT_FIRST = 100;
const ROWS_ADDED = 1000;

/**
 * The key and the counts, and under them the words, which need all of a phone's width.
 * @param {Row} row
 */
function clientRows({ client, counts, remark, source, shadow }) {
  const name = element('th', '', element('bdi', 'client-key', client.key));
  name.scope = 'rowgroup';
  const words = element('div', 'client-line');
  if (source) words.append(element('span', shadow ? 'badge shadow' : 'badge', source));
  if (remark) words.append(element('span', '', remark));
  if (client.user_agent) words.append(element('bdi', 'client-agent', client.user_agent));
  const figures = counts.map((count) => element('td', '', formatCount(count)));
  const below = Object.assign(element('td', '', words), { colSpan: counts.length + 1 });
  return element('tbody', '', element('tr', '', name, ...figures), element('tr', '', below));
}

/**
 * A long list can be searched, and draws its later rows on request.
 * @param {object} list
 * @param {string} list.name
 * @param {string[]} list.columns The clients' heading, then one for each count.
 * @param {Row[]} list.rows
 * @param {number} [list.total] With those that the report does not name.
 */
export function clientList({ name, columns, rows, total = rows.length }) {
  const head = element('thead', '', element('tr', '', ...columns.map((column) => element('th', '', column))));
  const table = element('table', 'client-list', head);
  table.ariaLabel = name;
  const search = Object.assign(element('input', ''), { type: 'search', placeholder: 'Find a client, rule or agent' });
  search.ariaLabel = `Search: ${name}`;
  const status = element('span', 'muted');
  status.role = 'status';
  const more = element('button', '');
  let rowsWanted = ROWS_AT_FIRST;

  const draw = () => {
    const sought = search.value.trim().toLowerCase();
    const found = rows.filter(({ client, source = '' }) =>
      [client.key, client.user_agent, source].some((text) => text.toLowerCase().includes(sought)),
    );
    table.replaceChildren(head, ...found.slice(0, rowsWanted).map(clientRows));
    const unnamed = total > rows.length ? ` The report names only the first ${formatCount(rows.length)}.` : '';
    status.textContent = `${formatCount(table.tBodies.length)} of ${formatCount(total)} listed.${unnamed}`;
    more.hidden = found.length <= rowsWanted;
    more.textContent = `Show ${formatCount(Math.min(found.length - rowsWanted, ROWS_ADDED))} more`;
  };
  search.oninput = draw;
  more.onclick = () => {
    rowsWanted += ROWS_ADDED;
    draw();
  };
  draw();

  const frame = Object.assign(element('div', 'client-frame'), { tabIndex: 0 });
  const list = element('div', 'stack', table);
  if (rows.length > SHORT_LIST) {
    frame.append(table);
    list.append(search, frame);
  }
  if (rows.length > SHORT_LIST || total > rows.length) list.append(element('p', 'client-line', more, status));
  return list;
}

/**
 * @param {Suggestion} suggestion
 * @param {boolean} isSuspect
 */
function suggestionNodes({ spares, limit, advice, clients_over, top_clients }, isSuspect) {
  const isShare = spares.endsWith('%');
  if (isShare && clients_over === 0) return []; // It is only the highest peak again.
  const words = element('p', isSuspect ? 'caution' : isShare ? '' : 'advice', advice);
  if (!isSuspect && !isShare) words.prepend(element('strong', '', limit));
  if (clients_over === 0) return [words];
  const rows = top_clients.map((client) => ({ client, counts: [client.peak, client.requests] }));
  const columns = ['It refuses', 'Peak', 'Requests'];
  return [words, clientList({ name: `Whom ${limit} refuses`, columns, rows, total: clients_over })];
}

/**
 * @param {string} title
 * @param {Spread} spread
 * @param {'refused' | 'shadow'} tone Of those over the limit.
 */
export function spreadPanel(title, spread, tone = 'refused') {
  const { limit, median, highest, bands, suggestions, crowd_is_suspect } = spread;
  /** @type {import('../../../report/chart.js').Series[]} */
  const series = [
    { name: limit ? 'within it' : 'clients', tone: 'allowed', values: bands.map((band) => band.within_limit) },
    { name: 'over it', tone, values: bands.map((band) => band.over_limit) },
  ];
  const chart = new BarChart(title, {
    labels: bands.map(({ from, to }) => (from === to ? `${to}` : `${formatCount(from)}–${formatCount(to)}`)),
    series: limit ? series : series.slice(0, 1),
  });
  const figures = element('p', 'muted', `Median ${formatCount(median)}, highest ${formatCount(highest)}.`);
  const advice = element('div', 'stack', ...suggestions.flatMap((one) => suggestionNodes(one, crowd_is_suspect)));
  return element('div', 'columns', element('div', 'stack', chart.node, figures), advice);
}
