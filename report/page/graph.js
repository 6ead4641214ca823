// The graph's pointer, keys, scrolling and tooltip.

import {describeChange} from './comparison.js';
import {byId, clamp, make} from './dom.js';
import {ROW_HEIGHT, figureOf, paintBoxes, placeBoxes} from './graph_painter.js';
import {NONE} from './state.js';
import {amount, counted, percent} from './text.js';
import {hideTooltip, methodHeading, showTooltip, tierSplit} from './widgets.js';
/** @import {Box} from './boxes.js' */
/** @import {Crowd, Row} from './graph_painter.js' */
/** @import {Matches} from './selection.js' */
/** @import {Update} from './state.js' */

/** Stacks can be thousands deep, so rows are placed only this far past the visible ones. */
const ROWS_AHEAD = 12;

/** @param {Box} box @param {Box} zoomed */
function describe(box, zoomed) {
  const {profile, event, total, samples} = box.selection;
  if (profile.comparison) return describeChange(box);
  const facts = [amount(box.weight, event), counted(box.sum(samples), 'sample')];
  if (zoomed.weight < total && box.depth > zoomed.depth) facts.push(`${percent(box.weight, zoomed.weight)} of zoom`);
  if (!box.inverted && box.method !== NONE) {
    facts.push(`self ${percent(box.children.reduce((left, child) => left - child.weight, box.weight), total)}`);
  }
  return [
    methodHeading(box.name, profile.methods.files[box.method]),
    make('p', {}, make('b', {}, percent(box.weight, total)), ` · ${facts.join(' · ')}`),
    tierSplit(box),
  ];
}

export class Graph {
  #scroller = byId('graph');
  #canvas = byId('boxes');
  /** @type {Row[]} */
  #rows = [];
  /** @type {Box | null} */
  #zoomed = null;
  /** @type {Box | null} */
  #pointed = null;
  /** @type {Matches | null} */
  #matches = null;
  #open = NONE;

  /** @param {Update} update */
  constructor(update) {
    const zoomTo = (/** @type {Box | null} */ box) => box && update({zoom: box.path, method: box.method});
    this.#canvas.onclick = (event) => zoomTo(this.#boxAt(event));
    this.#canvas.onpointermove = (event) => this.#pointAt(this.#boxAt(event), event.clientX, event.clientY);
    this.#canvas.onpointerleave = this.#scroller.onblur = () => this.#pointAt(null);
    this.#scroller.onscroll = () => this.#draw();
    this.#scroller.onkeydown = (event) => {
      if (event.altKey) return;
      if (event.key === 'Enter') zoomTo(this.#pointed);
      else if (event.key === 'Backspace') zoomTo(this.#zoomed?.parent ?? null);
      else if (event.key.startsWith('Arrow')) this.#step(event.key);
      else return;
      event.preventDefault();
    };
    new ResizeObserver(() => this.#draw()).observe(this.#scroller);
  }

  /** @param {Box} zoomed @param {Matches | null} matches @param {number} open a method, or NONE */
  show(zoomed, matches, open) {
    const hasMoved = zoomed !== this.#zoomed;
    this.#zoomed = zoomed;
    this.#matches = matches;
    this.#open = open;
    byId('empty').hidden = zoomed.weight > 0;
    if (hasMoved) {
      this.#pointed = null;
      hideTooltip();
      // The zoomed box stays where it is, unless that leaves little room for what it calls.
      const {scrollTop, clientHeight} = this.#scroller;
      const y = zoomed.depth * ROW_HEIGHT;
      const isWellPlaced = y >= scrollTop && y < scrollTop + clientHeight / 2;
      this.#draw(isWellPlaced ? scrollTop : Math.max(0, y - 3 * ROW_HEIGHT));
    } else {
      this.#draw();
    }
  }

  #draw(scrollTop = this.#scroller.scrollTop) {
    if (!this.#zoomed) return;
    const bottom = scrollTop + this.#scroller.clientHeight;
    this.#rows = placeBoxes(this.#zoomed, this.#canvas.clientWidth + 1, bottom / ROW_HEIGHT + ROWS_AHEAD);
    byId('extent').style.height = `${Math.max(this.#rows.length * ROW_HEIGHT, bottom)}px`;
    if (scrollTop !== this.#scroller.scrollTop) this.#scroller.scrollTop = scrollTop;
    this.#paint();
  }

  #paint() {
    if (!this.#zoomed) return;
    const view = {zoomed: this.#zoomed, matches: this.#matches, pointed: this.#pointed, open: this.#open};
    paintBoxes(this.#canvas, this.#rows, {...view, scrollTop: this.#scroller.scrollTop});
  }

  /** @param {MouseEvent} event */
  #boxAt({offsetX, offsetY}) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / ROW_HEIGHT)];
    const holdsPointer = (/** @type {{x: number, width: number}} */ {x, width}) => x <= offsetX && offsetX < x + width;
    return row?.boxes.find(holdsPointer)?.box ?? this.#boxInCrowd(row?.crowds.find(holdsPointer), offsetX);
  }

  /** @param {Crowd | undefined} crowd @param {number} x */
  #boxInCrowd(crowd, x) {
    return crowd?.boxes[Math.floor(((x - crowd.x) / crowd.width) * crowd.boxes.length)] ?? null;
  }

  /** @param {Box | null} box */
  #pointAt(box, x = 0, y = 0) {
    if (box && this.#zoomed) showTooltip(x, y, describe(box, this.#zoomed));
    else hideTooltip();
    if (box === this.#pointed) return;
    this.#pointed = box;
    this.#canvas.style.cursor = box ? 'pointer' : '';
    this.#paint();
  }

  /** @param {string} key */
  #step(key) {
    const from = this.#pointed ?? this.#zoomed;
    if (!from || from.weight === 0) return;
    const across = {ArrowLeft: -1, ArrowRight: 1}[key] ?? 0;
    const row = this.#rows[from.depth + ({ArrowUp: -1, ArrowDown: 1}[key] ?? 0)]?.boxes ?? [];
    const to = across ? row[row.findIndex(({box}) => box === from) + across]
      : row.find(({box}) => box === from.parent || box.parent === from);
    if (!to) return;
    const y = to.box.depth * ROW_HEIGHT;
    this.#draw(clamp(this.#scroller.scrollTop, y + ROW_HEIGHT - this.#scroller.clientHeight, y));
    const {left, top} = this.#canvas.getBoundingClientRect();
    this.#pointAt(to.box, left + to.x, top + y - this.#scroller.scrollTop + ROW_HEIGHT / 2);
    byId('spoken').textContent = `${to.box.name}, ${figureOf(to.box)}`;
  }
}
