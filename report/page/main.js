// State in, page out. Each step is redone only when its inputs change.

import {rootBox} from './boxes.js';
import {buildCallTree} from './call_tree.js';
import {showComparison} from './comparison.js';
import {setUpControls, showControls} from './controls.js';
import {byId} from './dom.js';
import {Graph} from './graph.js';
import {showMethodDetail} from './method_detail.js';
import {markOpenRow, showMethodTable} from './method_table.js';
import {readProfile} from './profile.js';
import {search, select, weightsOverTime} from './selection.js';
import {fragmentOf, stateOf} from './state.js';
import {showThreadMenu} from './thread_menu.js';
import {Timeline} from './timeline.js';
import {methodTotals} from './totals.js';
/** @import {Profile} from './profile.js' */
/** @import {Update} from './state.js' */

/** @type {Map<string, {inputs: unknown[], result: unknown}>} */
const latest = new Map();

/**
 * @template Result
 * @param {string} name @param {unknown[]} inputs @param {() => Result} compute
 */
function step(name, inputs, compute) {
  if (!latest.get(name)?.inputs.every((input, i) => input === inputs[i])) latest.set(name, {inputs, result: compute()});
  return /** @type {Result} */ (latest.get(name)?.result);
}

/** @param {Profile} profile */
function start(profile) {
  let state = stateOf(location.hash, profile);
  let pendingLink = 0;
  const saveLink = () => history.replaceState(null, '', fragmentOf(state, profile));

  /** @type {Update} */
  const update = (change, mode = 'push') => {
    const next = {...state, ...change};
    clearTimeout(pendingLink);
    if (mode === 'push' && fragmentOf(next, profile) !== fragmentOf(state, profile)) {
      saveLink();
      history.pushState(null, '', fragmentOf(next, profile));
    } else {
      // Browsers limit how often the history may change, and a drag would exceed that.
      pendingLink = window.setTimeout(saveLink, 150);
    }
    state = next;
    show();
  };

  const graph = new Graph(update);
  const timeline = new Timeline(profile, update);

  function show() {
    const {startFrames, event, threads, range, inverted, focus, method, sort, search: query} = state;
    const tree = step('tree', [startFrames], () => buildCallTree(profile, startFrames));
    const choice = [tree, event, `${threads}`];
    const selection = step('selection', [...choice, `${range}`], () => select(profile, tree, state));
    const matches = step('matches', [selection, query], () => (query ? search(selection, query) : null));
    const totals = step('totals', [selection], () => methodTotals(selection));
    const root = step('root', [selection, inverted, focus], () => rootBox(selection, inverted, focus));
    showControls(state, selection, matches, update);
    if (profile.comparison) showComparison(selection, profile.comparison);
    step('threads', [selection], () => showThreadMenu(selection, threads, update));
    step('table', [totals, matches, sort], () => showMethodTable(selection, totals, matches, sort, update));
    markOpenRow(method);
    step('detail scroll', [method], () => byId('detail').scrollTo(0, 0));
    step('detail', [totals, method], () => showMethodDetail(selection, totals, method, update));
    timeline.show(step('times', [...choice, query], () => weightsOverTime(profile, tree, state, matches)), range);
    graph.show(root.follow(state.zoom), matches, method);
  }

  window.onpopstate = () => {
    clearTimeout(pendingLink);
    state = stateOf(location.hash, profile);
    show();
  };
  setUpControls(profile, update);
  show();
  byId('graph').focus();
}

try {
  start(readProfile());
} catch (error) {
  byId('empty').textContent = 'This file is cut short or damaged. Write it again with jitprof flame.';
  byId('empty').hidden = false;
  throw error;
}
