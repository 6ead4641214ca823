// Reads what report/flame_page.cpp writes.

import {byId} from './dom.js';

/**
 * @typedef {{name: string, unit: string, period: number}} ProfileEvent
 * @typedef {object} Comparison
 * @property {{role: string, source: string}[]} sides
 * @property {string} caveat
 * @property {number} weightUnit
 * @property {Record<string, string>} presence by name, of the methods that were added or removed
 * @typedef {object} Pauses
 * @property {[start: number, duration: number][]} timed in nanoseconds, from the first bucket's start
 * @property {number} untimedCount
 * @property {number} untimedNs
 * @typedef {object} About
 * @property {string} title
 * @property {number} bucketNs
 * @property {{samples: number, named: number, incomplete: number, lost: number, text: string}} quality
 * @property {Comparison} [comparison]
 * @property {Pauses} [pauses]
 * @property {ProfileEvent[]} events
 * @property {{name: string, tid: string}[]} threads
 * @property {{names: string[], files: string[]}} methods
 * @typedef {ReturnType<typeof readProfile>} Profile
 */

/** The colours of the leaves of wall's samples. */
const STATES = new Map([['[running]', 'running'], ['[runnable]', 'runnable'], ['[blocked on a monitor]', 'blocked'],
  ['[in I/O]', 'I-O'], ['[parked]', 'parked'], ['[sleeping]', 'sleeping']]);

/** What frames run as or stand for, each with a colour of that name in style.css. */
export const COLOURS = ['interpreted', 'C1', 'C2', 'inlined', 'compiled', 'stub', 'native', 'kernel',
  ...STATES.values(), 'class', 'unknown'];

/** @param {string} colour */
export const colourName = (colour) => colour.replace('-', '/');

/** A marker that is not in brackets is the class of an object or a lock. @param {string} name */
const colourOfMarker = (name) => COLOURS.indexOf(STATES.get(name) ?? (name.startsWith('[') ? 'unknown' : 'class'));

/** In the order of symbols::FrameKind. */
const KINDS = ['interpreted', 'C1', 'C2', 'compiled', 'JNI', 'stub', 'native', 'kernel', 'marker', 'unknown'];
/** @type {Record<string, string>} */
const BORROWED_COLOURS = {JNI: 'stub'};
const KIND_COLOURS = KINDS.map((kind) => COLOURS.indexOf(BORROWED_COLOURS[kind] ?? kind));
const INLINED_COLOUR = COLOURS.indexOf('inlined');
export const LAST_JAVA_KIND = KINDS.indexOf('JNI');
export const NATIVE_KIND = KINDS.indexOf('native');
export const MARKER_KIND = KINDS.indexOf('marker');

/** As symbols::FrameMark. */
export const MARKS = {inlined: 1, coarse: 2, repaired: 4};

/** @param {number} kind @param {number} marks */
export const tierName = (kind, marks) => (marks & MARKS.inlined ? `inlined in ${KINDS[kind]}` : KINDS[kind]);

/** @param {string} text */
function numberReader(text) {
  const bytes = new TextEncoder().encode(text);
  let position = 0;
  return () => {
    for (let value = 0, scale = 1; position < bytes.length; scale *= 32) {
      const digit = bytes[position++] - 63;
      value += (digit & 31) * scale;
      if (digit < 32) return value;
    }
    throw new Error('its numbers end early');
  };
}

/** @param {() => number} next @param {string[]} names of the methods */
function readFrames(next, names) {
  const count = next();
  const [method, line] = [new Int32Array(count), new Uint32Array(count)];
  const [kind, marks, colour] = [new Uint8Array(count), new Uint8Array(count), new Uint8Array(count)];
  for (let i = 0; i < count; i++) {
    method[i] = next();
    line[i] = next();
    kind[i] = next();
    marks[i] = next();
    if (kind[i] === MARKER_KIND) colour[i] = colourOfMarker(names[method[i]]);
    else colour[i] = marks[i] & MARKS.inlined ? INLINED_COLOUR : KIND_COLOURS[kind[i]];
  }
  return {method, line, kind, marks, colour};
}

/**
 * A stack is a frame on top of its caller, an earlier stack. Stack 0 is empty.
 * @param {() => number} next
 */
function readStacks(next) {
  const count = next() + 1;
  const [caller, frame] = [new Int32Array(count), new Int32Array(count)];
  for (let i = 1; i < count; i++) {
    caller[i] = i - next();
    frame[i] = next();
  }
  return {caller, frame};
}

/**
 * A tally has the samples that share an event, a thread and a stack, or else an estimated weight with no time.
 * @param {() => number} next
 */
function readTallies(next) {
  const count = next();
  const [event, thread, stack] = [new Int32Array(count), new Int32Array(count), new Int32Array(count)];
  const estimate = new Float64Array(count);
  for (let i = 0; i < count; i++) {
    event[i] = next();
    thread[i] = next();
    stack[i] = next();
    estimate[i] = next();
  }
  return {event, thread, stack, estimate};
}

/**
 * Each bucket of time has a cell for each tally that was sampled in it.
 * @param {() => number} next
 * @param {(tally: number) => number} periodOf
 */
function readBuckets(next, periodOf) {
  const counts = Array.from({length: next()}, next);
  return counts.map((count) => {
    const [tally, samples, weight] = [new Int32Array(count), new Uint32Array(count), new Float64Array(count)];
    for (let i = 0, latest = 0; i < count; i++) {
      tally[i] = latest += next();
      samples[i] = next();
      weight[i] = next() || samples[i] * periodOf(latest);
    }
    return {tally, samples, weight};
  });
}

export function readProfile() {
  /** @type {About} */
  const about = JSON.parse(byId('about').textContent);
  const next = numberReader(byId('numbers').textContent);
  byId('numbers').remove();
  const [frames, stacks, tallies] = [readFrames(next, about.methods.names), readStacks(next), readTallies(next)];
  const buckets = readBuckets(next, (tally) => about.events[tallies.event[tally]].period);
  return {...about, frames, stacks, tallies, buckets};
}
