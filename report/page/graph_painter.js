// Places and draws the boxes that are wide enough to see.

import {boxChange, colourOf} from './changes.js';
import {changeFigure, presenceOf} from './comparison.js';
import {startDrawing} from './dom.js';
import {counted, nameParts, percent} from './text.js';
/** @import {Box} from './boxes.js' */
/** @import {Matches} from './selection.js' */

/**
 * @typedef {{box: Box, x: number, width: number}} Placed
 * @typedef {{boxes: Box[], x: number, width: number}} Crowd
 * @typedef {{boxes: Placed[], crowds: Crowd[]}} Row
 */

export const ROW_HEIGHT = 20;
const NARROWEST_BOX = 2;
const PADDING = 5;

/** @param {Box} box */
export const figureOf = (box) =>
  box.selection.profile.comparison ? changeFigure(box) : percent(box.weight, box.selection.total);

/**
 * The rows down to `limit`, with `zoomed` at full width. A box's children that are too narrow form one crowd.
 * @param {Box} zoomed @param {number} width @param {number} limit
 */
export function placeBoxes(zoomed, width, limit) {
  if (zoomed.weight === 0) return [];
  /** @type {Row[]} */
  const rows = zoomed.lineage.map((box) => ({boxes: [{box, x: 0, width}], crowds: []}));
  const scale = width / zoomed.weight;
  while (rows.length < limit && rows[rows.length - 1].boxes.length > 0) {
    /** @type {Row} */
    const row = {boxes: [], crowds: []};
    for (const above of rows[rows.length - 1].boxes) {
      let x = above.x;
      const crowd = [];
      for (const box of above.box.children) {
        if (box.weight * scale < NARROWEST_BOX) {
          crowd.push(box);
        } else {
          row.boxes.push({box, x, width: box.weight * scale});
          x += box.weight * scale;
        }
      }
      const weight = crowd.reduce((sum, box) => sum + box.weight, 0);
      if (weight > 0) row.crowds.push({boxes: crowd, x, width: weight * scale});
    }
    rows.push(row);
  }
  return rows;
}

/**
 * Drops the parameters and the class before it cuts the method's own name.
 * @param {CanvasRenderingContext2D} pen @param {string} name @param {number} room
 */
function fittingLabel(pen, name, room) {
  const {core, parameters} = nameParts(name);
  const label = /(?:\.|::)([\w$<>~]{4,})$/.exec(core)?.[1] ?? core;
  const whole = [core + parameters, core, label].find((text) => pen.measureText(text).width <= room);
  if (whole) return whole;
  let length = Math.floor((label.length * room) / pen.measureText(label).width);
  while (length > 2 && pen.measureText(`${label.slice(0, length)}…`).width > room) length--;
  return length > 2 ? `${label.slice(0, length)}…` : '';
}

/**
 * @param {HTMLElement} canvas
 * @param {Row[]} rows
 * @param {{scrollTop: number, zoomed: Box, matches: Matches | null, pointed: Box | null, open: number}} view
 */
export function paintBoxes(canvas, rows, {scrollTop, zoomed, matches, pointed, open}) {
  const {pen, width: fullWidth, height, colour} = startDrawing(canvas);
  const ink = colour('box-text');
  const snap = (/** @type {number} */ x) => Math.round(x * devicePixelRatio) / devicePixelRatio;

  /** @type {(x: number, y: number, width: number, fill: string, alpha: number) => void} */
  const fillBox = (x, y, width, fill, alpha) => {
    const inner = Math.max(snap(x + width) - snap(x) - 1, 1);
    pen.fillStyle = colour(fill);
    pen.globalAlpha = alpha;
    pen.beginPath();
    pen.roundRect(snap(x), y, inner, ROW_HEIGHT - 1, inner > 6 ? 2.5 : 0);
    pen.fill();
  };

  /** @type {(placed: Placed, y: number) => void} */
  const paintBox = ({box, x, width}, y) => {
    const isFaded = matches ? !matches.methods[box.method] : box.depth < zoomed.depth;
    fillBox(x, y, width, box.selection.profile.comparison ? colourOf(boxChange(box)) : box.colour, isFaded ? 0.25 : 1);
    pen.fillStyle = pen.strokeStyle = ink;
    if (presenceOf(box.selection, box.method)) {
      pen.setLineDash([3, 3]);
      pen.stroke();
      pen.setLineDash([]);
    }
    if (box.method === pointed?.method || (box.method === open && box.depth > zoomed.depth)) {
      pen.globalAlpha = box === pointed ? 1 : 0.5;
      pen.stroke();
    }
    if (width < 30) return;
    const label = fittingLabel(pen, box.name, width - 2 * PADDING);
    pen.globalAlpha = isFaded ? 0.6 : 1;
    pen.fillText(label, x + PADDING, y + ROW_HEIGHT / 2);
    const figure = figureOf(box);
    const figureX = x + width - PADDING - 1 - pen.measureText(figure).width;
    pen.globalAlpha *= 0.6;
    if (figureX > x + pen.measureText(label).width + 4 * PADDING) pen.fillText(figure, figureX, y + ROW_HEIGHT / 2);
  };

  /** @type {(crowd: Crowd, y: number) => void} */
  const paintCrowd = ({boxes, x, width}, y) => {
    if (width >= 0.5) fillBox(x, y, width, 'unknown', matches ? 0.3 : 0.6);
    if (matches && !boxes[0].parent?.lineage.some((box) => matches.methods[box.method])) {
      const hidden = boxes.reduce((sum, box) => sum + box.sumBy(matches.weightBefore), 0);
      if (hidden > 0) fillBox(x, y, (hidden * fullWidth) / zoomed.weight, 'accent', 0.7);
    }
    if (width < 150) return;
    pen.fillStyle = ink;
    pen.globalAlpha = 0.6;
    pen.fillText(counted(boxes.length, 'small method'), x + PADDING, y + ROW_HEIGHT / 2);
  };

  const first = Math.floor(scrollTop / ROW_HEIGHT);
  rows.slice(first, Math.ceil((scrollTop + height) / ROW_HEIGHT)).forEach((row, index) => {
    const y = snap((first + index) * ROW_HEIGHT - scrollTop);
    for (const placed of row.boxes) paintBox(placed, y);
    for (const crowd of row.crowds) paintCrowd(crowd, y);
  });
}
