// What the page shows in place of shares and tiers when it compares two sides.

import {rootBox} from './boxes.js';
import {STEPS, boxChange, boxSelfChange, colourOf, isNoise, methodChange} from './changes.js';
import {byId, make} from './dom.js';
import {NONE} from './state.js';
import {byteSize, counted, duration} from './text.js';
import {methodHeading, methodLabel, swatch} from './widgets.js';
/** @import {Box} from './boxes.js' */
/** @import {Change} from './changes.js' */
/** @import {Comparison} from './profile.js' */
/** @import {Selection} from './selection.js' */
/** @import {Update} from './state.js' */

/** @param {Selection} selection @param {number} weight */
function quantity({profile, event}, weight) {
  const value = weight * (profile.comparison?.weightUnit ?? 1);
  if (value > 0 && event.unit === 'ns') return duration(value);
  if (value > 0 && event.unit === 'bytes') return byteSize(value);
  return value.toLocaleString('en', {notation: 'compact', maximumSignificantDigits: 3});
}

/** @param {Change} change */
const signOf = ([before, after]) => (after > before ? '+' : after < before ? '−' : '');

/** @param {Selection} selection @param {Change} change */
const difference = (selection, change) => signOf(change) + quantity(selection, Math.abs(change[1] - change[0]));

/** @param {Change} change */
function relative(change) {
  const [before, after] = change;
  const size = (100 * Math.abs(after - before)) / before;
  return before === 0 ? '' : `${signOf(change)}${+size.toFixed(size < 10 ? 1 : 0)}%`;
}

/** "added", "removed" or nothing. @param {Selection} selection @param {number} method */
export function presenceOf({profile: {comparison, methods: {names}}}, method) {
  return comparison && Object.hasOwn(comparison.presence, names[method]) ? comparison.presence[names[method]] : '';
}

/** @param {Selection} selection @param {number} method */
function tags(selection, method) {
  const presence = presenceOf(selection, method);
  return presence ? [make('span', {className: 'tag'}, presence)] : [];
}

/** @param {Selection} selection @param {Change} change */
function cells(selection, change) {
  const texts = [quantity(selection, change[0]), quantity(selection, change[1]), difference(selection, change)];
  const elements = texts.map((text) => make('span', {className: 'cell'}, text));
  if (colourOf(change) !== 'same') elements[2].style.background = `var(--${colourOf(change)})`;
  return elements;
}

/** @param {Selection} selection @param {number} method @param {Change} change @param {Update} update */
export const changeRow = (selection, method, change, update) =>
  make('button', {className: 'row', value: `${method}`, onclick: () => update({method})},
    ...cells(selection, change), ...tags(selection, method), methodLabel(selection.profile.methods.names[method]));

/** @param {Selection} selection @param {Record<string, Change>} rows */
function changeGrid(selection, rows) {
  const headings = ['', 'Before', 'After', 'Change', ''].map((text) => make('span', {className: 'cell faint'}, text));
  return make('div', {className: 'changes'}, ...headings, ...Object.entries(rows).flatMap(([name, change]) =>
    [make('b', {}, name), ...cells(selection, change), make('span', {className: 'cell'}, relative(change))]));
}

/** @param {Selection} selection @param {number} method */
export const methodFigures = (selection, method) => [
  ...tags(selection, method),
  changeGrid(selection, {
    Total: methodChange(selection, method, 'total'),
    Self: methodChange(selection, method, 'self'),
  }),
];

/** @param {Box} box */
export function describeChange(box) {
  const {selection, method} = box;
  const change = boxChange(box);
  const hasSelf = !box.inverted && method !== NONE;
  const doubt = isNoise(change) ? ': within sampling noise' : '';
  return [
    methodHeading(box.name, ''), ...tags(selection, method),
    changeGrid(selection, hasSelf ? {Total: change, Self: boxSelfChange(box)} : {Total: change}),
    make('p', {className: 'faint'},
      `${counted(change[2], 'sample')} before, ${change[3].toLocaleString('en')} after${doubt}`),
  ];
}

/** The few words that follow a box's name. @param {Box} box */
export const changeFigure = (box) => presenceOf(box.selection, box.method) || difference(box.selection, boxChange(box));

/** @param {'faster' | 'slower'} way */
const shades = (way) => STEPS.map((step, i) => make('span', {}, swatch(`${way}-${i + 1}`), `${step}×`));

/** @param {Selection} selection @param {Comparison} comparison */
export function showComparison(selection, {sides, caveat}) {
  const change = boxChange(rootBox(selection, false, NONE));
  /** @type {(role: string, name: string, figure: string, note: string) => Node} */
  const card = (role, name, figure, note) => make('div', {},
    make('div', {className: 'label', title: name}, make('span', {className: 'faint'}, `${role} `), make('b', {}, name)),
    make('p', {}, make('b', {className: 'large'}, figure), make('span', {className: 'faint'}, ` ${note}`)));
  byId('sides').replaceChildren(
    ...sides.map(({role, source}, side) =>
      card(role, source, quantity(selection, change[side]), counted(change[side + 2], 'sample'))),
    card('Change', '', difference(selection, change), relative(change)),
    make('p', {className: 'faint'}, caveat));
  byId('summary').textContent = selection.event.name;
  byId('legend').title = '';
  byId('legend').replaceChildren(
    make('b', {}, 'Faster after'), ...shades('faster').reverse(),
    make('span', {}, swatch('same'), 'same, or too few samples'),
    ...shades('slower'), make('b', {}, 'Slower after'),
    make('span', {}, make('i', {className: 'swatch dashed'}), 'added or removed'),
    make('span', {className: 'faint'}, 'Width is before plus after'));
}
