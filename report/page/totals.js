// Sums by method, call and line. A sample counts once in each, however often recursion puts it on the stack.

import {ROOT} from './call_tree.js';
import {COLOURS} from './profile.js';
/** @import {Selection} from './selection.js' */

/** @typedef {ReturnType<typeof methodTotals>} Totals */

/** @param {Selection} selection */
export function methodTotals({profile, tree, weights}) {
  const count = profile.methods.names.length;
  const [self, total, heaviest] = [new Float64Array(count), new Float64Array(count), new Float64Array(count)];
  const countedUntil = new Int32Array(count);
  const byFrame = new Float64Array(profile.frames.method.length);
  for (let node = 1; node < tree.end.length; node++) {
    const method = tree.method[node];
    self[method] += weights[node + 1] - weights[node];
    if (node < countedUntil[method]) continue;
    countedUntil[method] = tree.end[node];
    byFrame[tree.frame[node]] += weights[tree.end[node]] - weights[node];
  }

  // By method and colour, for what each mostly ran as.
  const byColour = new Float64Array(count * COLOURS.length);
  const colour = new Uint8Array(count);
  byFrame.forEach((weight, frame) => {
    const method = profile.frames.method[frame];
    total[method] += weight;
    const sum = (byColour[method * COLOURS.length + profile.frames.colour[frame]] += weight);
    if (sum < heaviest[method]) return;
    heaviest[method] = sum;
    colour[method] = profile.frames.colour[frame];
  });
  return {self, total, colour};
}

/** Takes nodes in the tree's order. */
class Sums {
  /** @type {Record<number, {key: number, self: number, total: number, countedUntil: number}>} */
  #byKey = {};

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
  }

  /** @param {number} key @param {number} node */
  add(key, node) {
    const {tree, weights} = this.selection;
    const sum = (this.#byKey[key] ??= {key, self: 0, total: 0, countedUntil: 0});
    sum.self += weights[node + 1] - weights[node];
    if (node < sum.countedUntil) return;
    sum.total += weights[tree.end[node]] - weights[node];
    sum.countedUntil = tree.end[node];
  }

  heaviestFirst() {
    return Object.values(this.#byKey).filter((sum) => sum.total > 0).sort((a, b) => b.total - a.total);
  }
}

/** @param {Selection} selection @param {number} method */
export function breakDown(selection, method) {
  const {tree, profile} = selection;
  const [callers, callees, lines] = [new Sums(selection), new Sums(selection), new Sums(selection)];
  for (let node = 1; node < tree.end.length; node++) {
    const caller = tree.parent[node];
    if (tree.method[caller] === method) callees.add(tree.method[node], node);
    if (tree.method[node] !== method) continue;
    if (caller !== ROOT) callers.add(tree.method[caller], node);
    lines.add(profile.frames.line[tree.frame[node]], node);
  }
  return {callers: callers.heaviestFirst(), callees: callees.heaviestFirst(), lines: lines.heaviestFirst()};
}
