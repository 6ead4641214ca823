import {byId, inputById, make} from './dom.js';
import {counted, findNames} from './text.js';
import {share} from './widgets.js';
/** @import {Selection} from './selection.js' */
/** @import {Update} from './state.js' */

/** @param {Selection} selection @param {number[]} chosen empty for all @param {Update} update */
export function showThreadMenu({profile, byThread}, chosen, update) {
  const {threads} = profile;
  const [button, menu, filter] = [byId('threads'), byId('thread-menu'), inputById('thread-filter')];
  const ticked = new Set(chosen);
  button.textContent = chosen.length === 1 ? threads[chosen[0]].name
    : `${chosen.length > 0 ? `${chosen.length} of ` : ''}${counted(threads.length, 'thread')}`;
  button.classList.toggle('on', chosen.length > 0);

  const listed = () => {
    const isFound = findNames(threads.map(({name, tid}) => `${name} ${tid}`), filter.value);
    return [...threads.keys()].filter((thread) => isFound[thread]).sort((a, b) => byThread[b] - byThread[a]);
  };
  const whole = byThread.reduce((a, b) => a + b, 0);
  const rowOf = (/** @type {number} */ thread) => make('label', {className: 'row'},
    make('input', {type: 'checkbox', value: `${thread}`, checked: ticked.has(thread)}), share(byThread[thread], whole),
    make('span', {className: 'label'}, threads[thread].name,
      make('span', {className: 'faint'}, ` ${threads[thread].tid}`)));
  const list = () => byId('thread-rows').replaceChildren(...listed().map(rowOf));

  // Rows are made only on opening and typing, so that a tick keeps its place and the keyboard's focus.
  for (const box of menu.querySelectorAll('input')) box.checked = ticked.has(+box.value);
  filter.oninput = list;
  menu.onbeforetoggle = () => {
    const {left, bottom} = button.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px auto auto min(${left}px, 100vw - var(--width) - 8px)`;
    filter.autofocus = true;
    list();
  };
  byId('thread-rows').onchange = ({target}) => {
    const thread = +(/** @type {HTMLInputElement} */ (target)).value;
    update({threads: ticked.has(thread) ? chosen.filter((each) => each !== thread) : [...chosen, thread]});
  };
  filter.onkeydown = ({key}) => {
    if (key === 'Enter') update({threads: listed()});
  };
  byId('listed-threads').onclick = () => update({threads: listed()});
  byId('all-threads').onclick = () => update({threads: []});
}
