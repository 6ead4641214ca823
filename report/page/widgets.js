// Small pieces that several parts of the page show.

import {byId, clamp, make} from './dom.js';
import {COLOURS, MARKS, tierName} from './profile.js';
import {nameParts, percent} from './text.js';
/** @import {Box} from './boxes.js' */

/** @param {string} colour */
export function swatch(colour) {
  const element = make('i', {className: 'swatch'});
  element.style.background = `var(--${colour})`;
  return element;
}

/**
 * The telling part first, so that it is the package that a narrow column cuts off.
 * @param {string} name
 */
export function methodLabel(name) {
  const {prefix, core, parameters} = nameParts(name);
  return make('span', {className: 'label', title: name}, core,
    make('span', {className: 'faint'}, `${parameters} ${prefix.slice(0, -1)}`));
}

/**
 * A percentage, tinted by its size.
 * @param {number} part @param {number} whole
 */
export function share(part, whole) {
  const element = make('span', {className: part > 0 ? 'share' : 'share faint'}, percent(part, whole));
  element.style.setProperty('--share', `${(100 * part) / whole || 0}%`);
  return element;
}

/** @param {string} name @param {string} file */
export function methodHeading(name, file) {
  const {prefix, core, parameters} = nameParts(name);
  return make('div', {className: 'heading'}, make('b', {}, core), parameters,
    make('div', {className: 'faint'}, [prefix.slice(0, -1), file].filter(Boolean).join(' · ')));
}

/**
 * What the box ran as, and how far its frames can be trusted.
 * @param {Box} box
 */
export function tierSplit(box) {
  const {kind, marks, colour} = box.selection.profile.frames;
  /** @type {Map<number, {frame: number, weight: number}>} */
  const byTier = new Map();
  let [repaired, coarse] = [0, 0];
  box.forEachFrame((frame, weight) => {
    const key = 2 * kind[frame] + (marks[frame] & MARKS.inlined);
    byTier.set(key, {frame, weight: weight + (byTier.get(key)?.weight ?? 0)});
    if (marks[frame] & MARKS.repaired) repaired += weight;
    if (marks[frame] & MARKS.coarse) coarse += weight;
  });
  const bar = make('div', {className: 'split'});
  const keys = make('div', {className: 'keys'});
  for (const {frame, weight} of [...byTier.values()].sort((a, b) => b.weight - a.weight)) {
    bar.appendChild(swatch(COLOURS[colour[frame]])).style.width = `${(100 * weight) / box.weight}%`;
    keys.append(colourKey(COLOURS[colour[frame]], tierName(kind[frame], marks[frame]), percent(weight, box.weight)));
  }
  /** @type {(weight: number, text: string) => Node[]} */
  const note = (weight, text) =>
    weight > 0 ? [make('p', {className: 'faint'}, `${percent(weight, box.weight)} ${text}`)] : [];
  return make('div', {className: 'tiers', hidden: byTier.size === 0}, bar, keys,
    ...note(repaired, 'repaired: placed by the machine code, not by the JVM’s own scopes'),
    ...note(coarse, 'coarse: compiled before the agent came, so inlining and lines are approximate'));
}

/** @param {string} colour @param {string} name @param {string} value */
export const colourKey = (colour, name, value) =>
  make('span', {}, swatch(colour), `${name} `, make('span', {className: 'faint'}, value));

/** @param {number} x @param {number} y @param {Node[]} content */
export function showTooltip(x, y, content) {
  const tooltip = byId('tooltip');
  tooltip.replaceChildren(...content);
  tooltip.hidden = false;
  const {offsetWidth: width, offsetHeight: height} = tooltip;
  const top = y + 20 + height < innerHeight ? y + 20 : y - 28 - height;
  tooltip.style.translate = `${clamp(Math.round(x) + 12, 8, innerWidth - width - 8)}px ${Math.round(top)}px`;
}

export function hideTooltip() {
  byId('tooltip').hidden = true;
}
