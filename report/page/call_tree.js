// The stacks in depth-first order. A node's subtree is then the range from it to its end, so any sum over a subtree is
// the difference of two running sums, and nothing needs recursion.

import {LAST_JAVA_KIND, MARKER_KIND, NATIVE_KIND} from './profile.js';
import {NONE} from './state.js';
/** @import {Profile} from './profile.js' */

/** @typedef {ReturnType<typeof buildCallTree>} CallTree */

export const ROOT = 0;

const THREAD_START = new Set([
  'clone', '__clone', 'clone3', '__clone3', 'start_thread', 'java_start', 'thread_native_entry', 'Thread::call_run',
  'JavaThread::run', 'JavaThread::thread_main_inner',
]);
const JAVA_ENTRY = new Set(['JavaCalls::call_helper', 'call_stub']);

/**
 * Makes a root of a thread's first Java frame, and of the first frame of a native thread's own work.
 * @param {Profile} profile
 */
function callersWithoutStartFrames({stacks, frames, methods}) {
  const [EMPTY, STARTING, NATIVE, ENTERING_JAVA, BEGUN] = [0, 1, 2, 3, 4];
  const roles = Uint8Array.from(methods.names, (name) =>
    THREAD_START.has(name) ? STARTING : JAVA_ENTRY.has(name) ? ENTERING_JAVA : NATIVE);
  const callers = stacks.caller.slice();
  const phases = new Uint8Array(callers.length).fill(BEGUN).fill(EMPTY, 0, 1);
  for (let stack = 1; stack < callers.length; stack++) {
    const before = phases[callers[stack]];
    if (before === BEGUN) continue;
    const kind = frames.kind[stacks.frame[stack]];
    if (kind <= LAST_JAVA_KIND) {
      if (before === ENTERING_JAVA) callers[stack] = ROOT;
    } else if (kind !== MARKER_KIND) {
      phases[stack] = Math.max(before, roles[frames.method[stacks.frame[stack]]]);
      if (before === STARTING && phases[stack] !== STARTING && kind === NATIVE_KIND) callers[stack] = ROOT;
    }
  }
  return callers;
}

/** @param {Profile} profile @param {boolean} hasStartFrames */
export function buildCallTree(profile, hasStartFrames) {
  const callers = hasStartFrames ? profile.stacks.caller : callersWithoutStartFrames(profile);
  const count = callers.length;
  const sizes = new Int32Array(count).fill(1);
  for (let stack = count - 1; stack > ROOT; stack--) sizes[callers[stack]] += sizes[stack];

  const [nodeOfStack, parent, end, frame, method] = Array.from({length: 5}, () => new Int32Array(count));
  method[ROOT] = NONE;
  end[ROOT] = 1;
  // A node's end grows as its children take their places.
  for (let stack = 1; stack < count; stack++) {
    const above = nodeOfStack[callers[stack]];
    const node = (nodeOfStack[stack] = end[above]);
    end[above] += sizes[stack];
    end[node] = node + 1;
    parent[node] = above;
    frame[node] = profile.stacks.frame[stack];
    method[node] = profile.frames.method[frame[node]];
  }
  return {nodeOfStack, parent, end, frame, method};
}

/**
 * The nodes of the marked methods that have no such node above them.
 * @param {CallTree} tree @param {Uint8Array} marks by method
 */
export function outermostNodes({method, end}, marks) {
  const nodes = [];
  for (let node = 1; node < end.length; node++) {
    if (marks[method[node]] === 0) continue;
    nodes.push(node);
    node = end[node] - 1;
  }
  return nodes;
}
