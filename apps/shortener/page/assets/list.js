// Which links are listed: the search, live or expired ones, and their pages.

import { Failure } from './api.js';
import { find, part } from './dom.js';
import { fetchPage, firstPagePath, onChange } from './links.js';
import { showRows } from './rows.js';
import { session } from './session.js';
import { counted } from './widgets.js';
import { formatFailure, withoutScheme } from './words.js';

/** @import { Link } from './links.js' */
/** @typedef {{ links: Link[], next: string | null, pages: number }} Listing */

const TYPING_PAUSE_MS = 200;

const section = part(document, '#list');
const searchField = find(section, '[type=search]', HTMLInputElement);
const expiredChoice = find(section, '[value=expired]', HTMLInputElement);
const summary = part(section, '[role=status]');
const problem = part(section, '[role=alert]');
const moreButton = part(section, '.more');

/** @type {Listing} */
let listing = { links: [], next: null, pages: 0 };
/** The path of the listing's first page. */
let listedPath = '';
/** @type {AbortController | null} The one load whose answer is still wanted. */
let loading = null;
/** What short links begin with, less the scheme. */
let shortPrefix = withoutScheme(new URL('.', location.href).href);
let typingTimer = 0;

/** A short link that is pasted whole finds its link. */
function searchText() {
  const text = searchField.value.trim();
  const address = withoutScheme(text);
  return address.startsWith(shortPrefix) ? address.slice(shortPrefix.length) : text;
}

function summarise() {
  const count = listing.links.length;
  const kind = expiredChoice.checked ? 'expired' : 'live';
  if (count > 0) return `${listing.next ? 'The newest ' : ''}${counted(count, `${kind} link`)}`;
  if (searchText()) return `No ${kind} link matches “${searchText()}”.`;
  return expiredChoice.checked ? 'No link has expired in the last 30 days.' : 'No live links. Shorten a URL above.';
}

/** @param {Listing} shown */
function show(shown) {
  listing = shown;
  showRows(listing.links);
  moreButton.hidden = listing.next === null;
  summary.textContent = listing.pages > 0 ? summarise() : '';
  const [first] = listing.links;
  if (first) shortPrefix = withoutScheme(first.short_url).slice(0, -first.code.length);
}

function showNothing() {
  show({ links: [], next: null, pages: 0 });
}

function stopLoading() {
  clearTimeout(typingTimer);
  loading?.abort();
  loading = null;
  section.setAttribute('aria-busy', 'false');
}

/**
 * Adds pages to `start` until it has `wantedPages`, and shows it. An earlier load is dropped.
 * @param {string} path Of its first page.
 * @param {Listing} start
 * @param {number} wantedPages
 */
async function load(path, start, wantedPages) {
  stopLoading();
  const { signal } = (loading = new AbortController());
  section.setAttribute('aria-busy', 'true');
  problem.textContent = '';
  let { links, next, pages } = start;
  try {
    for (; next !== null && pages < wantedPages; pages += 1) {
      const page = await fetchPage(next, signal);
      if (signal.aborted) return;
      links = links.concat(page.links);
      next = page.next;
    }
    show({ links, next, pages });
  } catch (caught) {
    const failure = Failure.from(caught);
    if (signal.aborted) return;
    if (path !== listedPath) showNothing(); // Those rows answer another search.
    problem.textContent = `The links could not be loaded. ${formatFailure(failure)}`;
  }
  listedPath = path;
  stopLoading();
}

/** Reads as many pages as are shown. */
function refresh() {
  if (section.closest('[hidden]')) return;
  const path = firstPagePath({ search: searchText(), expired: expiredChoice.checked });
  load(path, { links: [], next: path, pages: 0 }, path === listedPath ? Math.max(1, listing.pages) : 1);
}

async function showMore() {
  if (loading) return;
  const count = listing.links.length;
  await load(listedPath, listing, listing.pages + 1);
  if (document.activeElement === moreButton || document.activeElement === document.body) {
    section.querySelectorAll('li')[count]?.querySelector('a')?.focus({ preventScroll: true });
  }
}

export function setUpList() {
  searchField.oninput = () => {
    clearTimeout(typingTimer);
    typingTimer = window.setTimeout(refresh, TYPING_PAUSE_MS);
  };
  part(section, '.segments').onchange = refresh;
  part(section, '.refresh').onclick = refresh;
  moreButton.onclick = showMore;
  document.addEventListener('visibilitychange', () => document.hidden || refresh());
  onChange(({ saved, deleted }) => {
    const kept = listing.links.filter(({ id }) => id !== deleted?.id);
    show({ ...listing, links: kept.map((link) => (link.id === saved?.id ? saved : link)) });
    refresh();
  });
  session.addEventListener('start', refresh);
  session.addEventListener('end', () => {
    stopLoading();
    showNothing();
  });
  session.addEventListener('signed-out', () => {
    searchField.value = '';
    find(section, '[value=live]', HTMLInputElement).checked = true;
  });
}
