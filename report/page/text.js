/** @import {ProfileEvent} from './profile.js' */

/**
 * Never rounds a part to nothing or to the whole.
 * @param {number} part @param {number} whole
 */
export function percent(part, whole) {
  if (part <= 0) return '0%';
  const share = (100 * part) / whole;
  if (share > 100 - 1e-9) return '100%';
  return share < 0.01 ? '<0.01%' : `${Math.min(share, 99.9).toFixed(share < 1 ? 2 : 1)}%`;
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} ns */
export function duration(ns) {
  if (ns >= 1e9) return `${+(ns / 1e9).toFixed(2)} s`;
  const rounded = +ns.toPrecision(3);
  const [scale, unit] = rounded >= 1e6 || ns === 0 ? [1e6, 'ms'] : rounded >= 1e3 ? [1e3, 'µs'] : [1, 'ns'];
  return `${+(rounded / scale).toPrecision(3)} ${unit}`;
}

/** @param {number} bytes */
export function byteSize(bytes) {
  const rounded = +bytes.toPrecision(3);
  const step = Math.min(Math.floor(Math.log10(Math.max(rounded, 1)) / 3), 4);
  return `${+(rounded / 1000 ** step).toPrecision(3)} ${['B', 'kB', 'MB', 'GB', 'TB'][step]}`;
}

/** @param {number} weight @param {ProfileEvent} event */
export function amount(weight, event) {
  if (event.unit === 'ns') return duration(weight);
  if (event.unit === 'bytes') return byteSize(weight);
  return `${weight.toLocaleString('en', {notation: 'compact', maximumSignificantDigits: 3})} ${event.name}`;
}

/**
 * "java.util.List.add(int)" gives "java.util.", "List.add" and "(int)". A native name has no package.
 * @param {string} name
 */
export function nameParts(name) {
  const prefix = /^(?:[a-z]\w*\.)+(?=[A-Z$_][^(]*\.)/.exec(name)?.[0] ?? '';
  const parameters = /(?<=[\w$>])\([^()]*\)$/.exec(name)?.[0] ?? '';
  return {prefix, core: name.slice(prefix.length, name.length - parameters.length), parameters};
}

/**
 * Marks the names that hold the query, or that match it as a regular expression. Capitals make case count.
 * @param {string[]} names @param {string} query
 */
export function findNames(names, query) {
  const flags = query === query.toLowerCase() ? 'i' : '';
  const patterns = [new RegExp(query.replace(/[^\w\s]/g, '\\$&'), flags)];
  try {
    patterns.push(new RegExp(query, flags));
  } catch {
    // "add(" is still good as plain text.
  }
  return Uint8Array.from(names, (name) => +patterns.some((pattern) => pattern.test(name)));
}
