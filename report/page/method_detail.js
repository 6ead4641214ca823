// The open method: its tiers, hot lines, callers and callees.

import {rootBox} from './boxes.js';
import {callChanges} from './changes.js';
import {changeRow, methodFigures} from './comparison.js';
import {byId, make} from './dom.js';
import {methodRow} from './method_table.js';
import {NONE} from './state.js';
import {amount, percent} from './text.js';
import {breakDown} from './totals.js';
import {methodHeading, share, tierSplit} from './widgets.js';
/** @import {Selection} from './selection.js' */
/** @import {Update} from './state.js' */
/** @import {Totals} from './totals.js' */

const FIRST_ROWS = 5;

/**
 * @template Item
 * @param {string} id @param {Item[]} items @param {(item: Item) => Node} rowOf
 */
function showSection(id, items, rowOf) {
  const section = byId(id);
  const more = make('button', {className: 'row faint'}, `${items.length - FIRST_ROWS} more`);
  more.onclick = () => more.replaceWith(...items.slice(FIRST_ROWS).map(rowOf));
  section.hidden = items.length === 0;
  section.replaceChildren(section.children[0], ...items.slice(0, FIRST_ROWS).map(rowOf));
  if (items.length > FIRST_ROWS) section.append(more);
}

/** @param {Selection} selection @param {Totals} totals @param {number} method @param {Update} update */
export function showMethodDetail(selection, totals, method, update) {
  byId('detail').hidden = method === NONE;
  if (method === NONE) return;
  const {profile, event, total} = selection;
  const file = profile.methods.files[method];
  const figure = (/** @type {string} */ name, /** @type {number} */ weight) =>
    make('span', {}, `${name} `, make('b', {}, percent(weight, total)),
      make('span', {className: 'faint'}, ` ${amount(weight, event)}`));
  byId('detail-name').replaceChildren(methodHeading(profile.methods.names[method], file));
  byId('focus-callers').onclick = () => update({focus: method, inverted: true, zoom: []});
  byId('focus-callees').onclick = () => update({focus: method, inverted: false, zoom: []});

  if (profile.comparison) {
    byId('detail-figures').replaceChildren(...methodFigures(selection, method));
    for (const [id, calls] of Object.entries(callChanges(selection, method))) {
      showSection(id, calls, ([other, change]) => changeRow(selection, other, change, update));
    }
    return;
  }
  byId('detail-figures').replaceChildren(
    make('p', {className: 'keys'}, figure('Self', totals.self[method]), figure('Total', totals.total[method])),
    tierSplit(rootBox(selection, false, method)));
  const {callers, callees, lines} = breakDown(selection, method);
  showSection('lines', lines.some(({key}) => key > 0) ? lines : [], (line) =>
    make('div', {className: 'row'}, share(line.self, total), share(line.total, total),
      make('span', {className: 'label'}, line.key > 0 ? `${file}:${line.key}` : 'no line')));
  const callRow = (/** @type {{key: number, total: number}} */ call) =>
    methodRow(selection, totals, call.key, [call.total], update);
  showSection('callers', callers, callRow);
  showSection('callees', callees, callRow);
}
