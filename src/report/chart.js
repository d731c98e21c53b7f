// The bar chart of every page.

import { element, formatCount } from './widgets.js';

/** @import { Tone } from './widgets.js' */
/** @typedef {{ name: string, tone: Tone, values: number[] }} Series */
/** @typedef {{ labels: string[], series: Series[], ticks?: string[] }} Bars Ticks are short labels for the axis. */

const DAY_MS = 86_400_000;
const YEAR_MS = 365 * DAY_MS;
const AXIS_TICKS = 5;
const compactFormat = new Intl.NumberFormat('en', { notation: 'compact' });

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function shape(tag, attributes) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/**
 * Bars for counts in equal steps of time.
 * @param {object} timeline
 * @param {number} timeline.start Unix milliseconds at which the first step begins.
 * @param {number} timeline.step In milliseconds.
 * @param {Series[]} timeline.series
 * @param {string} [timeline.timeZone] The browser's unless given.
 * @returns {Bars}
 */
export function timeBars({ start, step, series, timeZone }) {
  const times = (series[0]?.values ?? []).map((_, index) => start + index * step);
  /** @type {Intl.DateTimeFormatOptions} */
  const clock = { hour: '2-digit', minute: '2-digit', second: step < 60_000 ? '2-digit' : undefined };
  /** @type {Intl.DateTimeFormatOptions} */
  const date = { day: 'numeric', month: 'short' };
  /** @param {Intl.DateTimeFormatOptions} parts */
  const spell = (parts) => times.map(new Intl.DateTimeFormat('en-GB', { ...parts, timeZone }).format);
  const span = times.length * step;
  const days = spell(span > YEAR_MS ? { month: 'short', year: 'numeric' } : date);
  // Within one day the times say enough, and so do the dates once no two ticks can fall on the same one.
  const onDay = (/** @type {string} */ time, /** @type {number} */ bar) =>
    days[0] === days.at(-1) ? time : `${time}\n${days[bar]}`;
  return {
    series,
    labels: spell({ ...date, ...(step < DAY_MS ? clock : { year: 'numeric' }) }),
    ticks: step >= DAY_MS || span > (AXIS_TICKS + 1) * DAY_MS ? days : spell(clock).map(onDay),
  };
}

/**
 * The top of an axis whose half is a round number too.
 * @param {number} most
 */
function axisTop(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / 2)));
  return 2 * power * ([1, 2, 3, 4, 5, 6, 8].find((half) => 2 * half * power >= most) ?? 10);
}

/** @param {number[]} values */
function total(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/** Stacked bars. Pointing at one, or reaching it with the arrow keys, shows its figures in the legend. */
export class BarChart {
  /** @type {Bars} */
  #bars = { labels: [], series: [] };
  #selected = -1;
  #legend = element('div', 'legend');
  #scale = element('div', 'scale');
  #axis = element('div', 'axis');
  #drawing = shape('svg', { preserveAspectRatio: 'none', 'aria-hidden': 'true' });
  #cursor = shape('rect', { class: 'cursor', width: 1, height: 100 });
  #plot = element('div', 'plot', this.#drawing);

  /**
   * @param {string} title
   * @param {Bars} [bars]
   */
  constructor(title, bars = this.#bars) {
    const caption = element('figcaption', '', element('span', 'title', title), this.#legend);
    /** Put this in the page. */
    this.node = element('figure', 'chart', caption, this.#scale, this.#plot, this.#axis);
    this.#scale.ariaHidden = this.#axis.ariaHidden = 'true';
    this.#plot.tabIndex = 0;
    this.#plot.setAttribute('role', 'slider');
    this.#plot.ariaLabel = title;
    this.#plot.onpointermove = this.#plot.onpointerdown = (event) => this.#point(event);
    this.#plot.onpointerleave = (event) => event.pointerType === 'touch' || this.#select(-1);
    this.#plot.onblur = () => this.#select(-1);
    this.#plot.onkeydown = (event) => this.#press(event);
    this.update(bars);
  }

  /**
   * Draws other figures, keeping the focus and the selection.
   * @param {Bars} bars
   */
  update(bars) {
    this.#bars = bars;
    const { labels, series, ticks = labels } = bars;
    const top = axisTop(Math.max(0, ...labels.map((_, bar) => total(series.map(({ values }) => values[bar] ?? 0)))));
    this.#scale.replaceChildren(...[top, top / 2, 0].map((mark) => element('span', '', compactFormat.format(mark))));
    this.#drawBars(top);
    this.#drawAxis(ticks);
    this.#plot.ariaValueMax = String(labels.length);
    this.#select(Math.min(this.#selected, labels.length - 1));
  }

  /** @param {number} top */
  #drawBars(top) {
    const floors = this.#bars.labels.map(() => 100);
    const paths = this.#bars.series.map(({ tone, values }) => {
      const outlines = values.map((value, bar) => {
        if (value === 0) return '';
        const height = Math.max(1, (100 * value) / top); // One refusal among millions still shows.
        floors[bar] = (floors[bar] ?? 0) - height;
        return `M${bar + 0.1} ${floors[bar]}h.8v${height}h-.8z`;
      });
      return shape('path', { class: tone, d: outlines.join('') });
    });
    this.#drawing.setAttribute('viewBox', `0 0 ${Math.max(1, floors.length)} 100`);
    this.#drawing.replaceChildren(this.#cursor, ...paths);
  }

  /** @param {string[]} ticks */
  #drawAxis(ticks) {
    const stride = Math.max(1, Math.ceil(ticks.length / AXIS_TICKS));
    const marks = [];
    for (let bar = Math.floor((stride - 1) / 2); bar < ticks.length - stride / 4; bar += stride) {
      const mark = element('span', '', ticks[bar] ?? '');
      mark.style.left = `${(100 * (bar + 0.5)) / ticks.length}%`;
      marks.push(mark);
    }
    this.#axis.replaceChildren(...marks);
    this.#axis.classList.toggle('dated', ticks[0]?.includes('\n') ?? false);
  }

  /** @param {number} bar -1 for none, which shows the totals. */
  #select(bar) {
    this.#selected = bar;
    const label = this.#bars.labels[bar] ?? 'In all';
    const figures = this.#bars.series.map(({ name, tone, values }) => ({
      tone,
      text: `${formatCount(values[bar] ?? total(values))} ${name}`,
    }));
    const keys = figures.map(({ tone, text }) => element('span', `key ${tone}`, text));
    this.#legend.replaceChildren(element('span', '', label), ...keys);
    this.#cursor.setAttribute('x', String(bar));
    this.#cursor.setAttribute('visibility', bar < 0 ? 'hidden' : 'visible');
    this.#plot.ariaValueNow = String(bar + 1);
    this.#plot.ariaValueText = `${label}: ${figures.map(({ text }) => text).join(', ')}`;
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const { left, width } = this.#plot.getBoundingClientRect();
    const count = this.#bars.labels.length;
    this.#select(Math.min(count - 1, Math.floor(((event.clientX - left) / width) * count)));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const last = this.#bars.labels.length - 1;
    const previous = this.#selected < 0 ? last : Math.max(0, this.#selected - 1);
    const next = Math.min(last, this.#selected + 1);
    const bar = { ArrowLeft: previous, ArrowRight: next, Home: 0, End: last, Escape: -1 }[event.key];
    if (bar === undefined) return;
    event.preventDefault();
    this.#select(bar);
  }
}
