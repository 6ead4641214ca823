// All that the user chose. It lives in the URL's fragment, so a link or the Back button restores a view.

/** @import {Profile} from './profile.js' */

/**
 * @typedef {object} State
 * @property {number} event
 * @property {number[]} range the first bucket and the one after the last; empty for all time
 * @property {number[]} threads empty for all
 * @property {boolean} startFrames
 * @property {boolean} inverted
 * @property {number} focus the method at the graph's root, or NONE
 * @property {number[]} zoom methods, from the root down
 * @property {number} method the one that is open, or NONE
 * @property {string} search
 * @property {string} sort a column, after "-" if reversed
 * @property {boolean} table
 * @property {string} theme empty for the system's
 * @typedef {(change: Partial<State>, history?: 'push' | 'replace') => void} Update
 */

export const NONE = -1;

/** @param {Profile} profile @returns {State} */
function defaultState(profile) {
  return {
    event: profile.tallies.event.reduce((a, b) => Math.min(a, b), profile.tallies.event[0] ?? 0),
    range: [], threads: [], startFrames: false, inverted: false, focus: NONE, zoom: [], method: NONE,
    search: '', sort: 'self', table: true, theme: '',
  };
}

/** @param {State} state @param {Profile} profile */
export function fragmentOf(state, profile) {
  const defaults = new Map(Object.entries(defaultState(profile)));
  const changed = Object.entries(state).filter(([key, value]) => `${value}` !== `${defaults.get(key)}`);
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, [value].flat().join('.')]))}`;
}

/**
 * Ignores what does not fit the profile, as in a link to an older page of the same name.
 * @param {string} fragment @param {Profile} profile @returns {State}
 */
export function stateOf(fragment, profile) {
  const given = new URLSearchParams(fragment.slice(1));
  const defaults = defaultState(profile);
  const indices = (/** @type {string} */ key, /** @type {number} */ limit) =>
    (given.get(key)?.match(/\d+/g) ?? []).map(Number).filter((index) => index < limit);
  const methodCount = profile.methods.names.length;
  const [from, to] = indices('range', profile.buckets.length + 1);
  return {
    event: indices('event', profile.events.length)[0] ?? defaults.event,
    range: from < to ? [from, to] : [],
    threads: indices('threads', profile.threads.length),
    startFrames: given.get('startFrames') === 'true',
    inverted: given.get('inverted') === 'true',
    focus: indices('focus', methodCount)[0] ?? NONE,
    zoom: indices('zoom', methodCount),
    method: indices('method', methodCount)[0] ?? NONE,
    search: given.get('search') ?? defaults.search,
    sort: given.get('sort')?.match(/^-?(self|total|name)$/)?.[0] ?? defaults.sort,
    table: given.get('table') !== 'false',
    theme: given.get('theme')?.match(/^(light|dark)$/)?.[0] ?? defaults.theme,
  };
}
