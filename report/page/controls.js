// The bars above and below the graph, and the keys that work everywhere.

import {byId, inputById, make} from './dom.js';
import {COLOURS, colourName} from './profile.js';
import {NONE} from './state.js';
import {amount, counted, duration, nameParts, percent} from './text.js';
import {colourKey} from './widgets.js';
/** @import {Profile} from './profile.js' */
/** @import {Matches, Selection} from './selection.js' */
/** @import {State, Update} from './state.js' */

const darkSystem = matchMedia('(prefers-color-scheme: dark)');

/** @param {Profile} profile */
function showQuality({quality: {samples, named, incomplete, lost, text}}) {
  const parts = [`${percent(named, samples)} named`, `${percent(samples - incomplete, samples)} whole stacks`];
  if (lost > 0) parts.push(`${percent(lost, lost + samples)} lost`);
  byId('quality').textContent = samples > 0 ? parts.join(' · ') : 'No samples';
  byId('quality').classList.toggle('poor', Math.max(samples - named, incomplete, lost) >= samples / 20);
  byId('quality-text').textContent = text;
  byId('quality').hidden = !text;
}

/** @param {Profile} profile @param {number[]} range */
function pausesText({pauses, bucketNs}, range) {
  if (!pauses) return '';
  const [from = 0, to = Infinity] = range.map((bucket) => bucket * bucketNs);
  const lengths = pauses.timed.filter(([start]) => start >= from && start < to).map(([, length]) => length);
  const [sum, longest] = [lengths.reduce((a, b) => a + b, 0), lengths.reduce((a, b) => Math.max(a, b), 0)];
  const parts = [];
  if (pauses.timed.length > 0) parts.push(counted(lengths.length, 'GC pause'));
  if (lengths.length > 0) parts.push(`${duration(sum)} in all`, `longest ${duration(longest)}`);
  if (pauses.untimedCount > 0) {
    parts.push(`${counted(pauses.untimedCount, 'pause')} (${duration(pauses.untimedNs)}) at unknown times`);
  }
  return parts.join(' · ');
}

/** @param {Profile} profile @param {Update} update */
export function setUpControls(profile, update) {
  document.title = `${profile.title} · jitprof`;
  byId('title').textContent = profile.title;
  document.body.classList.toggle('comparing', 'comparison' in profile);
  showQuality(profile);
  const events = [...new Set(profile.tallies.event)].sort((a, b) => a - b);
  byId('event').append(...events.map((event) => make('option', {value: `${event}`}, profile.events[event].name)));
  byId('event').hidden = events.length < 2;
  byId('event').onchange = () => update({event: +inputById('event').value, zoom: []});
  byId('search').oninput = () => update({search: inputById('search').value}, 'replace');
  darkSystem.onchange = () => update({}, 'replace');
}

/** @param {KeyboardEvent} event @param {State} state @param {Update} update */
function handleKey(event, state, update) {
  const {key, target} = event;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (target instanceof HTMLButtonElement && target.matches('.row') && (key === 'ArrowUp' || key === 'ArrowDown')) {
    const next = key === 'ArrowUp' ? target.previousElementSibling : target.nextElementSibling;
    if (next instanceof HTMLButtonElement) next.focus();
  } else if (document.querySelector(':popover-open')) {
    return;
  } else if (target === byId('search')) {
    if (key !== 'Escape' && key !== 'Enter') return;
    if (key === 'Escape') update({search: ''}, 'replace');
    byId('graph').focus();
  } else if (hasModifier ? key === 'f' && !event.altKey : key === '/') {
    inputById('search').select();
  } else if (key === 'e' && !hasModifier) {
    const events = [...byId('event').querySelectorAll('option')].map((option) => +option.value);
    update({event: events.find((other) => other > state.event) ?? events[0] ?? state.event, zoom: []});
  } else if (key === 'Escape') {
    if (state.zoom.length > 0) update({zoom: [], method: NONE});
    else if (state.focus !== NONE || state.method !== NONE) update({focus: NONE, method: NONE});
    else update(state.search ? {search: ''} : {range: []});
  } else {
    const otherWay = state.inverted ? 'top-down' : 'inverted';
    const id = {i: otherWay, s: 'start-frames', m: 'table', t: 'theme', '?': 'help'}[key];
    if (!id || hasModifier) return;
    byId(id).click();
  }
  event.preventDefault();
}

/** @param {State} state @param {Selection} selection @param {Matches | null} matches @param {Update} update */
export function showControls(state, selection, matches, update) {
  const {profile, event, total, sampleCount, byColour} = selection;
  const isDark = state.theme ? state.theme === 'dark' : darkSystem.matches;
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  document.onkeydown = (key) => handleKey(key, state, update);
  byId('theme').onclick = () => update({theme: isDark ? 'light' : 'dark'}, 'replace');
  byId('close-detail').onclick = () => update({method: NONE});

  /** @type {(id: string, isOn: boolean, change: Partial<State>) => void} */
  const toggle = (id, isOn, change) => {
    byId(id).ariaPressed = `${isOn}`;
    byId(id).onclick = () => update(change);
  };
  toggle('top-down', !state.inverted, {inverted: false, zoom: []});
  toggle('inverted', state.inverted, {inverted: true, zoom: []});
  toggle('start-frames', state.startFrames, {startFrames: !state.startFrames, zoom: []});
  toggle('table', state.table, {table: !state.table});
  byId('methods').hidden = !state.table;

  /** @type {(id: string, text: string | false, change: Partial<State>) => void} */
  const chip = (id, text, change) => {
    Object.assign(byId(id), {textContent: text || '', hidden: !text, onclick: () => update(change)});
  };
  const seconds = state.range.map((bucket) => duration(bucket * profile.bucketNs));
  chip('range', seconds.length > 0 && seconds.join(' to '), {range: []});
  chip('focus', state.focus !== NONE &&
    `${state.inverted ? 'Callers' : 'Callees'} of ${nameParts(profile.methods.names[state.focus]).core}`,
  {focus: NONE, zoom: []});
  chip('zoom', state.zoom.length > 0 && 'Zoom', {zoom: []});

  inputById('event').value = `${state.event}`;
  if (inputById('search').value !== state.search) inputById('search').value = state.search;
  byId('matched').textContent = matches ? `${percent(matches.total, total)} matched` : '';
  byId('summary').textContent =
    `${amount(total, event)}${event.unit ? ` of ${event.name}` : ''} · ${counted(sampleCount, 'sample')}`;
  const pauses = pausesText(profile, state.range);
  Object.assign(byId('pauses'), {textContent: pauses, hidden: !pauses});
  byId('legend').replaceChildren(...COLOURS.flatMap((colour, index) =>
    byColour[index] > 0 ? [colourKey(colour, colourName(colour), percent(byColour[index], total))] : []));
}
