// How the page says things.

const TARGET_HEAD = 56;
const TARGET_TAIL = 32;
const dayFormat = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium' });
const momentFormat = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

/** @param {string} timestamp */
export function formatDay(timestamp) {
  return dayFormat.format(new Date(timestamp));
}

/** @param {string} timestamp */
export function formatMoment(timestamp) {
  return momentFormat.format(new Date(timestamp));
}

/** @param {number} milliseconds */
export function formatWait(milliseconds) {
  const seconds = Math.ceil(milliseconds / 1000);
  const minutes = Math.ceil(seconds / 60);
  if (seconds < 120) return `${seconds} s`;
  return minutes < 120 ? `${minutes} min` : `${Math.ceil(minutes / 60)} h`;
}

/** @param {{ message: string, waitMs: number }} failure */
export function formatFailure({ message, waitMs }) {
  return waitMs > 0 ? `${message} Try again in ${formatWait(waitMs)}.` : message;
}

/** @param {string} url */
export function withoutScheme(url) {
  return url.replace(/^https?:\/\//i, '');
}

/**
 * Spells out letters and symbols beyond ASCII, but nothing invisible, which could disguise the rest.
 * @param {string} url
 */
function decoded(url) {
  return url.replace(/(%[89a-f][\da-f])+/gi, (escaped) => {
    try {
      return decodeURIComponent(escaped).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
    } catch {
      return escaped; // Not UTF-8.
    }
  });
}

/**
 * A target for a list. A long one loses its middle, since the targets of one site mostly differ at their end.
 * @param {string} url
 */
export function briefTarget(url) {
  const address = withoutScheme(url);
  const [host = ''] = address.split(/[/?#]/, 1);
  const rest = Array.from(decoded(address.slice(host.length)));
  const head = Math.max(1, TARGET_HEAD - host.length);
  if (rest.length > head + TARGET_TAIL) rest.splice(head, rest.length - head - TARGET_TAIL, '…');
  return { host, rest: rest.join('') };
}
