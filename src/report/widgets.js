// The figures, tables and cards of replay's report and of the dashboard. Everything is made with DOM calls, so
// strangers' text stays text and a strict Content-Security-Policy holds.

/** @typedef {"allowed" | "refused" | "shadow"} Tone The colour of a figure. */
/** @typedef {{ code: string, message: string, rule?: string, setting?: string }} Finding */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString('en');
}

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export function counted(count, one, many = `${one}s`) {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/**
 * Never rounds a part down to none or up to all.
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  if (part === 0) return '0%';
  if (part === whole) return '100%';
  const percent = (100 * part) / whole;
  if (percent < 0.1) return '<0.1%';
  return `${Math.min(percent, 99.9).toFixed(1)}%`;
}

/** @param {{ label: string, value: string, note?: string, tone?: Tone }[]} figures */
export function tiles(figures) {
  const items = figures.map(({ label, value, note = '', tone = '' }) =>
    element('div', `tile ${tone}`, element('dt', '', label), element('dd', '', value), element('dd', 'note', note)),
  );
  return element('dl', 'tiles', ...items);
}

/**
 * A finding's lines of TOML, with a button that copies them.
 * @param {string} setting
 */
function settingToCopy(setting) {
  const text = element('pre', '', setting);
  const button = element('button', 'copy', 'Copy');
  button.ariaLive = 'polite';
  button.onblur = () => (button.textContent = 'Copy');
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text.textContent ?? '');
      button.textContent = 'Copied';
    } catch {
      // Over plain HTTP from another machine, a page has no navigator.clipboard.
      getSelection()?.selectAllChildren(text);
      button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
    }
  };
  return element('div', 'setting', text, button);
}

/** @param {Finding[]} findings */
export function findingCards(findings) {
  if (findings.length === 0)
    return element('p', 'card sound', 'No findings: nothing points to a mistake in the set-up.');
  const cards = findings.map(({ code, message, rule, setting }) => {
    const heading = element('h3', '', element('code', '', code));
    if (rule) heading.append(element('span', 'badge', `rule ${rule}`));
    const card = element('article', 'card finding', heading, element('p', '', message));
    if (setting) card.append(settingToCopy(setting));
    return card;
  });
  return element('div', 'stack', ...cards);
}

/**
 * A ranking. Each row's first count is also drawn as a bar behind its label.
 * @param {object} table
 * @param {string} table.caption
 * @param {string[]} table.columns The label's heading, then one for each count.
 * @param {{ label: Node | string, counts: number[] }[]} table.rows
 * @param {Tone} [table.tone]
 * @param {string} [table.empty] What to say when there are no rows.
 */
export function rankedTable({ caption, columns, rows, tone = 'refused', empty = 'None.' }) {
  const most = Math.max(1, ...rows.map((row) => row.counts[0] ?? 0));
  const body = rows.map(({ label, counts }) => {
    const name = element('th', '', element('bdi', '', label));
    name.scope = 'row';
    name.style.setProperty('--share', `${(100 * (counts[0] ?? 0)) / most}%`);
    return element('tr', '', name, ...counts.map((count) => element('td', '', formatCount(count))));
  });
  if (rows.length === 0) {
    const cell = element('td', 'empty', empty);
    cell.colSpan = columns.length;
    body.push(element('tr', '', cell));
  }
  const head = element('thead', '', element('tr', '', ...columns.map((column) => element('th', '', column))));
  return element('table', `ranked ${tone}`, element('caption', '', caption), head, element('tbody', '', ...body));
}
