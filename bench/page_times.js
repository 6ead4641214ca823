// Usage: node page_times.js PAGE.html SEARCH
// Prints the milliseconds to open the page, and for the slowest of three zooms, searches and inversions, each until the
// browser has drawn the next frame.

import {withBrowser} from '../tests/page/browser.js';

const [file, query] = process.argv.slice(2);

await withBrowser(async (page, open) => {
  await open(file);
  const times = await page.evaluate(async (text) => {
    const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const element = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

    /** @param {(round: number) => void} action @param {() => boolean} hasWorked */
    async function slowest(action, hasWorked) {
      let most = 0;
      for (const round of [1, 2, 3]) {
        const start = performance.now();
        action(round);
        await drawn();
        most = Math.max(most, performance.now() - start);
        if (!hasWorked()) throw new Error(`no effect: ${action}`);
      }
      return most;
    }

    const opening = performance.now();
    const {left, top} = element('boxes').getBoundingClientRect();
    const click = (/** @type {number} */ y) => new MouseEvent('click', {clientX: left + 1, clientY: top + y});
    const zoom = await slowest(
      (round) => element('boxes').dispatchEvent(click(90 * round)),
      () => !element('zoom').hidden);
    const search = await slowest(
      (round) => Object.assign(element('search'), {value: text.slice(0, round + 2)}).dispatchEvent(new Event('input')),
      () => /^[1-9]/.test(element('matched').value));
    const invert = await slowest(
      (round) => element(round === 2 ? 'top-down' : 'inverted').click(), () => element('zoom').hidden);
    return {open: opening, zoom, search, invert};
  }, query);
  console.log(JSON.stringify(times));
});
