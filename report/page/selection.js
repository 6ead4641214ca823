// Applies the event, the threads, the time range and the search to the samples.

import {ROOT, outermostNodes} from './call_tree.js';
import {COLOURS} from './profile.js';
import {findNames} from './text.js';
/** @import {CallTree} from './call_tree.js' */
/** @import {Profile} from './profile.js' */
/** @import {State} from './state.js' */

/**
 * @typedef {ReturnType<typeof select>} Selection
 * @typedef {ReturnType<typeof search>} Matches
 * @typedef {Pick<State, 'event' | 'threads'>} Choice
 */

/** @param {Profile} profile @param {Choice} choice */
function chosenTallies({tallies, threads}, choice) {
  const isChosen = new Uint8Array(threads.length).fill(+(choice.threads.length === 0));
  for (const thread of choice.threads) isChosen[thread] = 1;
  return tallies.thread.map((thread, tally) => isChosen[thread] & +(tallies.event[tally] === choice.event));
}

/**
 * Turns each node's own value, given at the next index, into the sum of those before it.
 * @param {Float64Array} values
 */
function accumulate(values) {
  for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
  return values;
}

/**
 * `weights` and `samples` are running sums over the tree's nodes.
 * @param {Profile} profile @param {CallTree} tree @param {Choice & Pick<State, 'range'>} choice
 */
export function select(profile, tree, choice) {
  const {tallies, buckets} = profile;
  const [from = 0, to = buckets.length] = choice.range;
  const [tallyWeights, tallySamples] = [new Float64Array(tallies.stack.length), new Float64Array(tallies.stack.length)];
  let [inRange, inAll] = [0, 0];
  buckets.forEach(({tally, samples, weight}, bucket) => {
    for (let i = 0; i < tally.length; i++) {
      if (tallies.event[tally[i]] !== choice.event) continue;
      inAll += weight[i];
      if (bucket < from || bucket >= to) continue;
      inRange += weight[i];
      tallyWeights[tally[i]] += weight[i];
      tallySamples[tally[i]] += samples[i];
    }
  });

  const [weights, samples] = [new Float64Array(tree.end.length + 1), new Float64Array(tree.end.length + 1)];
  const byThread = new Float64Array(profile.threads.length);
  const byColour = new Float64Array(COLOURS.length);
  // An estimate has no time, so a range gets as much of it as of the samples.
  const shareOfEstimates = inAll === 0 ? 1 : inRange / inAll;
  chosenTallies(profile, choice).forEach((isChosen, tally) => {
    if (tallies.event[tally] !== choice.event) return;
    const weight = tallyWeights[tally] + Math.round(tallies.estimate[tally] * shareOfEstimates);
    byThread[tallies.thread[tally]] += weight;
    if (!isChosen) return;
    const node = tree.nodeOfStack[tallies.stack[tally]];
    weights[node + 1] += weight;
    samples[node + 1] += tallySamples[tally];
    byColour[profile.frames.colour[tree.frame[node]]] += weight;
  });
  accumulate(weights);
  accumulate(samples);
  const [total, sampleCount] = [weights[tree.end[ROOT]], samples[tree.end[ROOT]]];
  return {profile, tree, event: profile.events[choice.event], weights, samples, total, sampleCount, byThread, byColour};
}

/**
 * `weightBefore` is a running sum of the samples with a matching frame, each counted once. It is kept for matching
 * subtrees only, since a tree can have millions of nodes.
 * @param {Selection} selection @param {string} query
 */
export function search({profile, tree, weights}, query) {
  const methods = findNames(profile.methods.names, query);
  const tops = outermostNodes(tree, methods);
  const sums = new Float64Array(tops.length + 1);
  tops.forEach((top, i) => (sums[i + 1] = sums[i] + weights[tree.end[top]] - weights[top]));

  /** How many matching subtrees end at or before the node. @param {number} node */
  const countEnded = (node) => {
    let [low, high] = [0, tops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tree.end[tops[middle]] <= node) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  const holds = (/** @type {number} */ node) => tops[countEnded(node)] <= node;
  const weightBefore = (/** @type {number} */ node) => {
    const ended = countEnded(node);
    return sums[ended] + (tops[ended] <= node ? weights[node] - weights[tops[ended]] : 0);
  };
  return {methods, holds, weightBefore, total: sums[tops.length]};
}

/**
 * For each bucket, the weight by the leaf's colour. With a search, they are of its matches, and the rest comes last.
 * @param {Profile} profile @param {CallTree} tree @param {Choice} choice @param {Matches | null} matches
 */
export function weightsOverTime(profile, tree, choice, matches) {
  const LEFT_OUT = -1;
  const slots = chosenTallies(profile, choice).map((isChosen, tally) => {
    const node = tree.nodeOfStack[profile.tallies.stack[tally]];
    if (!isChosen) return LEFT_OUT;
    return matches?.holds(node) === false ? COLOURS.length : profile.frames.colour[tree.frame[node]];
  });
  return profile.buckets.map(({tally, weight}) => {
    const sums = new Float64Array(COLOURS.length + 1);
    for (let i = 0; i < tally.length; i++) {
      if (slots[tally[i]] !== LEFT_OUT) sums[slots[tally[i]]] += weight[i];
    }
    return sums;
  });
}
