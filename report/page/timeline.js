// The samples over time, stacked by what ran, the GC pauses, and the range that the user drags on them.

import {byId, clamp, startDrawing} from './dom.js';
import {COLOURS} from './profile.js';
/** @import {Profile} from './profile.js' */
/** @import {Update} from './state.js' */

const AXIS_HEIGHT = 16;
const NARROWEST_BAR = 5;
const GRIP = 6;
const PAUSES_HEIGHT = 8;

export class Timeline {
  #canvas = byId('timeline');
  /** @type {Float64Array[]} */
  #buckets = [];
  /** @type {number[]} */
  #range = [];

  /** @param {Profile} profile @param {Update} update */
  constructor(profile, update) {
    this.bucketSeconds = profile.bucketNs / 1e9;
    this.pauses = profile.pauses?.timed ?? [];
    this.#canvas.onpointerdown = (event) => event.button === 0 && this.#drag(event, update);
    this.#canvas.addEventListener('pointermove', ({offsetX}) => {
      this.#canvas.style.cursor = this.#edgeAt(offsetX) < 0 ? '' : 'ew-resize';
    });
    this.#canvas.onkeydown = (event) => {
      const count = this.#buckets.length;
      const step = ({ArrowLeft: -1, ArrowRight: 1}[event.key] ?? 0) * Math.ceil(count / 50);
      if (step === 0 || count === 0 || event.altKey) return;
      const [from = 0, to = count] = this.#range;
      const range = event.shiftKey ? [from, clamp(to + step, from + 1, count)] : [clamp(from + step, 0, to - 1), to];
      update({range}, 'replace');
    };
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /** @param {Float64Array[]} buckets as weightsOverTime() gives them @param {number[]} range */
  show(buckets, range) {
    this.#buckets = buckets;
    this.#range = range;
    this.#draw();
  }

  /** @param {number} bucket */
  #xOf(bucket) {
    return Math.round((bucket * this.#canvas.clientWidth) / this.#buckets.length);
  }

  /** @param {number} x */
  #edgeAt(x) {
    return this.#range.findIndex((edge) => Math.abs(this.#xOf(edge) - x) <= GRIP);
  }

  /**
   * A drag makes a range or moves its edge. A click clears it.
   * @param {PointerEvent} start @param {Update} update
   */
  #drag(start, update) {
    const canvas = this.#canvas;
    const count = this.#buckets.length;
    const bucketAt = (/** @type {number} */ x) => clamp(Math.round((x * count) / canvas.clientWidth), 0, count);
    const edge = this.#edgeAt(start.offsetX);
    const anchor = edge < 0 ? bucketAt(start.offsetX) : this.#range[1 - edge];
    let hasMoved = false;
    canvas.setPointerCapture(start.pointerId);
    canvas.onpointermove = ({offsetX}) => {
      const bucket = bucketAt(offsetX);
      if (bucket === anchor || (!hasMoved && Math.abs(offsetX - start.offsetX) < 3)) return;
      update({range: [Math.min(anchor, bucket), Math.max(anchor, bucket)]}, hasMoved ? 'replace' : 'push');
      hasMoved = true;
    };
    canvas.onlostpointercapture = () => {
      canvas.onpointermove = null;
      if (!hasMoved && edge < 0) update({range: []});
    };
  }

  #draw() {
    const drawing = startDrawing(this.#canvas);
    if (this.#buckets.length === 0) return;
    this.#drawBars(drawing);
    this.#drawPauses(drawing);
    this.#drawAxis(drawing);
    if (this.#range.length === 0) return;
    const {pen, width, height, colour} = drawing;
    const [left, right] = this.#range.map((bucket) => this.#xOf(bucket));
    pen.fillStyle = colour('page');
    pen.globalAlpha = 0.7;
    pen.fillRect(0, 0, left, height - AXIS_HEIGHT);
    pen.fillRect(right, 0, width, height - AXIS_HEIGHT);
    pen.globalAlpha = 1;
    pen.fillStyle = colour('accent');
    for (const x of [left, right].map((edge) => clamp(edge, 3, width - 3))) {
      pen.fillRect(x - 1, 0, 2, height - AXIS_HEIGHT);
      pen.roundRect(x - 3, (height - AXIS_HEIGHT) / 2 - 9, 6, 18, 3);
    }
    pen.fill();
  }

  /** @param {ReturnType<typeof startDrawing>} drawing */
  #drawBars({pen, width, height, colour}) {
    const count = this.#buckets.length;
    const perBar = Math.ceil((NARROWEST_BAR * count) / width);
    const bars = Array.from({length: Math.ceil(count / perBar)}, (_, bar) =>
      this.#buckets.slice(bar * perBar, (bar + 1) * perBar).reduce((a, b) => a.map((weight, i) => weight + b[i])));
    const room = height - AXIS_HEIGHT - (this.pauses.length > 0 ? PAUSES_HEIGHT : 0);
    const scale = room / Math.max(...bars.map((bar) => bar.reduce((a, b) => a + b)));
    const fills = [...COLOURS, 'line'].map(colour);
    bars.forEach((weights, bar) => {
      const x = this.#xOf(bar * perBar);
      const barWidth = this.#xOf((bar + 1) * perBar) - x - 1;
      let y = height - AXIS_HEIGHT;
      weights.forEach((weight, slot) => {
        pen.fillStyle = fills[slot];
        pen.fillRect(x, (y -= weight * scale), barWidth, weight * scale);
      });
    });
  }

  /**
   * Each column of pixels is the stronger the more of its time was paused, so that many short pauses do not look long.
   * @param {ReturnType<typeof startDrawing>} drawing
   */
  #drawPauses({pen, width, colour}) {
    const pixelsPerNs = width / (this.#buckets.length * this.bucketSeconds * 1e9);
    const paused = new Float64Array(Math.ceil(width));
    for (const [start, length] of this.pauses) {
      const [left, right] = [start * pixelsPerNs, Math.min((start + length) * pixelsPerNs, width)];
      for (let x = Math.floor(left); x < right; x++) paused[x] += Math.min(right, x + 1) - Math.max(left, x);
    }
    pen.fillStyle = colour('pause');
    paused.forEach((share, x) => {
      if (share === 0) return;
      pen.globalAlpha = Math.min(0.3 + 0.7 * share, 1);
      pen.fillRect(x, 0, 1, PAUSES_HEIGHT - 2);
    });
    pen.globalAlpha = 1;
  }

  /** @param {ReturnType<typeof startDrawing>} drawing */
  #drawAxis({pen, width, height, colour}) {
    const seconds = this.#buckets.length * this.bucketSeconds;
    const leastStep = (80 * seconds) / width;
    const power = 10 ** Math.floor(Math.log10(leastStep));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= leastStep) ?? 10);
    pen.fillStyle = colour('faint');
    for (let tick = 0, x = 0; x < width - 40; x = Math.round((++tick * step * width) / seconds)) {
      pen.fillRect(x, height - AXIS_HEIGHT + 2, 1, 4);
      pen.fillText(`${+(tick * step).toPrecision(6)} s`, x + 4, height - 6);
    }
  }
}
