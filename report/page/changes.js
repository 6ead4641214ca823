// The numbers of a page that compares two sides. Each side is one thread of its profile, so a box is as wide as both
// together, and one that only a single side has is still there.

import {select} from './selection.js';
import {breakDown, methodTotals} from './totals.js';
/** @import {Box} from './boxes.js' */
/** @import {CallTree} from './call_tree.js' */
/** @import {Selection} from './selection.js' */

/**
 * The weights before and after, then the samples before and after. Each array of this file has that order.
 * @typedef {number[]} Change
 */

/** The least factor of each shade. */
export const STEPS = [1.05, 1.25, 2];
const NOISE_DEVIATIONS = 3;

/** @type {WeakMap<CallTree, {measures: Selection[], totals: ReturnType<typeof methodTotals>[]}>} */
const known = new WeakMap();

/** @param {Selection} selection */
function sidesOf({profile, tree}) {
  let sides = known.get(tree);
  if (!sides) {
    const weighed = [0, 1].map((side) => select(profile, tree, {event: 0, threads: [side], range: []}));
    const measures = [...weighed, ...weighed.map((side) => ({...side, weights: side.samples}))];
    known.set(tree, (sides = {measures, totals: measures.map(methodTotals)}));
  }
  return sides;
}

/** @param {Box} box @returns {Change} */
export const boxChange = (box) => sidesOf(box.selection).measures.map(({weights}) => box.sum(weights));

/** @param {Box} box @returns {Change} */
export const boxSelfChange = (box) => box.children.map(boxChange)
  .reduce((left, child) => left.map((value, i) => value - child[i]), boxChange(box));

/** @param {Selection} selection @param {number} method @param {'self' | 'total'} column @returns {Change} */
export const methodChange = (selection, method, column) =>
  sidesOf(selection).totals.map((sums) => sums[column][method]);

/** @param {Change} change */
export const sizeOf = ([before, after]) => Math.abs(after - before);

/**
 * The method's callers and callees, largest change first.
 * @param {Selection} selection @param {number} method
 */
export function callChanges(selection, method) {
  const parts = sidesOf(selection).measures.map((measure) => breakDown(measure, method));
  const joined = (/** @type {'callers' | 'callees'} */ relation) => {
    /** @type {Map<number, Change>} */
    const changes = new Map();
    parts.forEach((part, i) => {
      for (const {key, total} of part[relation]) changes.set(key, (changes.get(key) ?? [0, 0, 0, 0]).with(i, total));
    });
    return [...changes].sort(([, a], [, b]) => sizeOf(b) - sizeOf(a));
  };
  return {callers: joined('callers'), callees: joined('callees')};
}

/**
 * Whether sampling alone could make the change. A weight of N samples varies by 1/sqrt(N) of itself.
 * @param {Change} change
 */
export function isNoise(change) {
  const deviation = (/** @type {number} */ side) => change[side + 2] && change[side] / Math.sqrt(change[side + 2]);
  return sizeOf(change) <= NOISE_DEVIATIONS * Math.hypot(deviation(0), deviation(1));
}

/**
 * The name of a colour in style.css.
 * @param {Change} change
 */
export function colourOf(change) {
  const [before, after] = change;
  const shade = STEPS.filter((step) => Math.max(before, after) >= step * Math.min(before, after)).length;
  return shade === 0 || isNoise(change) ? 'same' : `${after > before ? 'slower' : 'faster'}-${shade}`;
}
