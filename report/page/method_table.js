import {methodChange, sizeOf} from './changes.js';
import {changeRow} from './comparison.js';
import {byId, make} from './dom.js';
import {COLOURS} from './profile.js';
import {counted, nameParts} from './text.js';
import {methodLabel, share, swatch} from './widgets.js';
/** @import {Matches, Selection} from './selection.js' */
/** @import {Update} from './state.js' */
/** @import {Totals} from './totals.js' */

/** More rows are made as the table is scrolled. */
const ROWS_AT_ONCE = 60;

/**
 * A row that opens the method.
 * @param {Selection} selection @param {Totals} totals @param {number} method @param {number[]} weights
 * @param {Update} update
 */
export function methodRow({profile, total}, totals, method, weights, update) {
  return make('button', {className: 'row', value: `${method}`, onclick: () => update({method})},
    ...weights.map((weight) => share(weight, total)),
    swatch(COLOURS[totals.colour[method]]), methodLabel(profile.methods.names[method]));
}

/**
 * @param {Selection} selection @param {Totals} totals @param {Matches | null} matches @param {string} sort
 * @param {Update} update
 */
export function showMethodTable(selection, totals, matches, sort, update) {
  const {self, total} = totals;
  const {comparison, methods: {names}} = selection.profile;
  const methods = [...names.keys()].filter((method) => total[method] > 0 && matches?.methods[method] !== 0);
  const column = sort.replace('-', '');
  const changeOf = (/** @type {number} */ method) =>
    methodChange(selection, method, column === 'total' ? column : 'self');
  if (column === 'name') {
    const keys = names.map((name) => nameParts(name).core.toLowerCase());
    methods.sort((a, b) => +(keys[a] > keys[b]) - +(keys[a] < keys[b]));
  } else if (comparison) {
    const sizes = names.map((_, method) => sizeOf(changeOf(method)));
    methods.sort((a, b) => sizes[b] - sizes[a] || total[b] - total[a]);
  } else {
    const [first, second] = column === 'self' ? [self, total] : [total, self];
    methods.sort((a, b) => first[b] - first[a] || second[b] - second[a]);
  }
  if (sort !== column) methods.reverse();

  for (const key of ['self', 'total', 'name']) {
    const heading = byId(`sort-${key}`);
    heading.dataset.order = key !== column ? '' : (sort === column) === (key === 'name') ? '↑' : '↓';
    heading.onclick = () => update({sort: sort === key ? `-${key}` : key}, 'replace');
  }
  byId('sort-name').textContent = counted(methods.length, 'method');

  const rows = byId('method-rows');
  const nextRows = () => methods.splice(0, ROWS_AT_ONCE).map((method) => comparison
    ? changeRow(selection, method, changeOf(method), update)
    : methodRow(selection, totals, method, [self[method], total[method]], update));
  rows.replaceChildren(...nextRows());
  rows.scrollTop = 0;
  rows.onscroll = () => {
    if (rows.scrollTop + 2 * rows.clientHeight > rows.scrollHeight) rows.append(...nextRows());
  };
}

/** @param {number} method */
export function markOpenRow(method) {
  for (const row of byId('method-rows').querySelectorAll('button')) row.ariaCurrent = `${+row.value === method}`;
}
