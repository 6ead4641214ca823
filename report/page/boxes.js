// The graph's boxes. One joins the tree's nodes that have the same method on the same path, whatever their tiers and
// lines. Its children are worked out only when it is wide enough to be drawn.

import {ROOT, outermostNodes} from './call_tree.js';
import {COLOURS} from './profile.js';
import {NONE} from './state.js';
/** @import {Selection} from './selection.js' */

const MEMBER_SIZE = 4;

export class Box {
  /**
   * The box's members: a node, the range of nodes whose samples it stands for here, and their weight.
   * @type {number[]}
   */
  members = [];
  weight = 0;
  /** @type {Box[] | null} */
  #children = null;
  #colour = NONE;

  /** @param {Selection} selection @param {boolean} inverted @param {Box | null} parent @param {number} method */
  constructor(selection, inverted, parent, method) {
    this.selection = selection;
    this.inverted = inverted;
    this.parent = parent;
    this.method = method;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get name() {
    return this.method === NONE ? 'all' : this.selection.profile.methods.names[this.method];
  }

  /** @param {number} node @param {number} from @param {number} to @param {number} weight */
  add(node, from, to, weight) {
    this.members.push(node, from, to, weight);
    this.weight += weight;
  }

  /** @param {Float64Array} running a running sum over the tree's nodes */
  sum(running) {
    return this.sumBy((node) => running[node]);
  }

  /** @param {(node: number) => number} before gives such a sum */
  sumBy(before) {
    const {members} = this;
    let sum = 0;
    for (let i = 0; i < members.length; i += MEMBER_SIZE) sum += before(members[i + 2]) - before(members[i + 1]);
    return sum;
  }

  /** @param {(frame: number, weight: number) => void} visit */
  forEachFrame(visit) {
    if (this.method === NONE) return;
    const {members, selection: {tree}} = this;
    for (let i = 0; i < members.length; i += MEMBER_SIZE) visit(tree.frame[members[i]], members[i + 3]);
  }

  /** What it mostly ran as. */
  get colour() {
    if (this.#colour === NONE) {
      const sums = COLOURS.map(() => 0);
      this.forEachFrame((frame, weight) => (sums[this.selection.profile.frames.colour[frame]] += weight));
      this.#colour = sums.lastIndexOf(Math.max(...sums));
    }
    return COLOURS[this.#colour];
  }

  /** Heaviest first. */
  get children() {
    return (this.#children ??= this.#findChildren().sort((a, b) => b.weight - a.weight || a.method - b.method));
  }

  #findChildren() {
    const {members, selection, selection: {tree: {parent, end, method}, weights}} = this;
    /** @type {Map<number, Box>} */
    const children = new Map();
    /** @type {(node: number, from: number, to: number, weight?: number) => void} */
    const add = (node, from, to, weight = weights[to] - weights[from]) => {
      if (node === ROOT || weight === 0) return;
      let child = children.get(method[node]);
      if (!child) children.set(method[node], (child = new Box(selection, this.inverted, this, method[node])));
      child.add(node, from, to, weight);
    };
    for (let i = 0; i < members.length; i += MEMBER_SIZE) {
      const node = members[i];
      if (!this.inverted) {
        for (let callee = node + 1; callee < end[node]; callee = end[callee]) add(callee, callee, end[callee]);
      } else if (node === ROOT) {
        for (let leaf = 1; leaf < end.length; leaf++) add(leaf, leaf, leaf + 1);
      } else {
        add(parent[node], members[i + 1], members[i + 2], members[i + 3]);
      }
    }
    return [...children.values()];
  }

  /** The boxes from the root down to this one. */
  get lineage() {
    /** @type {Box[]} */
    const boxes = [this];
    for (let box = this.parent; box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** The methods that lead here from the root. */
  get path() {
    return this.lineage.slice(1).map((box) => box.method);
  }

  /**
   * Goes as far along the path as there are samples.
   * @param {number[]} path
   */
  follow(path) {
    /** @type {Box} */
    let box = this;
    for (const method of path) {
      const child = box.children.find((each) => each.method === method);
      if (!child) break;
      box = child;
    }
    return box;
  }
}

/** @param {Selection} selection @param {boolean} inverted @param {number} focus a method, or NONE for all */
export function rootBox(selection, inverted, focus) {
  const {tree, weights} = selection;
  const root = new Box(selection, inverted, null, focus);
  const marks = new Uint8Array(selection.profile.methods.names.length).fill(1, focus, focus + 1);
  for (const node of focus === NONE ? [ROOT] : outermostNodes(tree, marks)) {
    const weight = weights[tree.end[node]] - weights[node];
    if (weight > 0) root.add(node, node, tree.end[node], weight);
  }
  return root;
}
