// Usage: node scenarios.js views|edges|comparisons, in a folder with the pages that page_test.cpp writes.

import assert from 'node:assert/strict';
import {withBrowser} from './browser.js';
/** @import {Page} from 'playwright-core' */
/** @typedef {Parameters<typeof withBrowser>[0]} Scenario */

const ROW_HEIGHT = 20;

/** The visible text of each such element, with single spaces. @param {Page} page @param {string} selector */
const texts = async (page, selector) =>
  (await page.locator(selector).allInnerTexts()).map((each) => each.replace(/\s+/g, ' ').trim());
/** @param {Page} page @param {string} selector */
const text = async (page, selector) => (await texts(page, selector)).join('|');

/** @param {Page} page @param {string} selector @param {number} across from 0 to 1 @param {number} down in pixels */
async function moveTo(page, selector, across, down) {
  const area = await page.locator(selector).boundingBox();
  assert(area);
  await page.mouse.move(area.x + across * area.width, area.y + down);
}

/** Points at a box, and gives its tooltip. @param {Page} page @param {number} across @param {number} row */
async function boxAt(page, across, row) {
  await moveTo(page, '#boxes', across, (row + 0.5) * ROW_HEIGHT);
  return text(page, '#tooltip:visible');
}

/** @param {Page} page @param {string} canvasId @param {number} across @param {number} down in pixels */
function pixelAt(page, canvasId, across, down) {
  return page.evaluate(({id, x, y}) => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById(id));
    // Reading the page's own canvas more than once draws a warning.
    const pen = new OffscreenCanvas(1, 1).getContext('2d');
    pen?.drawImage(canvas, -Math.round(x * canvas.width), -y);
    return [...(pen?.getImageData(0, 0, 1, 1).data ?? [])];
  }, {id: canvasId, x: across, y: down});
}

/** @param {Page} page @param {number} across @param {number} row */
const colourAt = (page, across, row) => pixelAt(page, 'boxes', across, row * ROW_HEIGHT + 2);

/** @param {Page} page @param {string[]} keys */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @type {Scenario} */
async function views(page, open) {
  const table = () => text(page, '#method-rows .row');
  await open('flame.html');
  assert.equal(await text(page, '#summary, #quality'),
    '100 ms of cpu-clock · 100 samples|100% named · 100% whole stacks');
  assert.equal(await text(page, '#legend > *'), 'C1 30.0%|C2 20.0%|inlined 50.0%');
  assert.equal(await table(),
    '50.0% 50.0% Main.hash app|20.0% 90.0% Main.main app|20.0% 70.0% Main.walk app|10.0% 10.0% Main.serve app');
  await page.click('#sort-total');
  assert.match(await table(), /main.*walk.*hash.*serve/);
  await page.click('#sort-name');
  await page.click('#sort-name');
  assert.match(await table(), /walk.*serve.*main.*hash/);

  assert.equal(await boxAt(page, 0.55, 3), 'Main.walk app · Main.java 60.0% · 60 ms · 60 samples · self 10.0% C2 100%');
  assert.equal(await boxAt(page, 0.65, 3), '');
  const colours = [await colourAt(page, 0.3, 2), await colourAt(page, 0.3, 3), await colourAt(page, 0.3, 4)];
  assert.equal(new Set(colours.map(String)).size, 3, 'C1, C2 and inlined differ');

  // A click zooms and opens the method.
  await boxAt(page, 0.3, 2);
  await page.mouse.down();
  await page.mouse.up();
  assert.match(await boxAt(page, 0.8, 3), /^Main.walk .* 85.7% of zoom/);
  assert.equal(await text(page, '#lines .row'), '20.0% 70.0% Main.java:10|0% 50.0% Main.java:11');
  assert.equal(await text(page, '#callers .row'), '70.0% Main.main app|60.0% Main.walk app');
  assert.equal(await text(page, '#callees .row'), '60.0% Main.walk app|50.0% Main.hash app');
  await page.click('#focus-callers');
  assert.match(await boxAt(page, 0.95, 1), /^Main.main .* 70.0%/);
  await page.goBack();
  assert.match(await boxAt(page, 0.8, 3), /85.7% of zoom/);
  await press(page, 'Escape', 'i');
  assert.match(await boxAt(page, 0.1, 1), /^Main.hash .* 50.0%/);
  assert.match(await boxAt(page, 0.1, 4), /^Main.main .* 50.0%/);

  await press(page, 'i', '/');
  await page.keyboard.type('walk');
  assert.equal(await text(page, '#matched'), '70.0% matched');
  assert.equal(await table(), '20.0% 70.0% Main.walk app');
  assert((await colourAt(page, 0.3, 4))[3] < (await colourAt(page, 0.3, 3))[3], 'what does not match is paler');
  for (const [query, share] of [['hash|serve', '60.0%'], ['WALK', '0%'], ['walk(', '0%']]) {
    await page.fill('#search', query);
    assert.equal(await text(page, '#matched'), `${share} matched`);
  }
  await press(page, 'Escape', 'ArrowDown', 'ArrowRight');
  assert.equal(await text(page, '#spoken'), 'app.Main.serve, 10.0%');
  await press(page, 'Enter');
  assert.match(await boxAt(page, 0.1, 1), /^Main.serve/);
  await press(page, 'Backspace');

  await moveTo(page, '#timeline', 0.3, 10);
  await page.mouse.down();
  await moveTo(page, '#timeline', 0.95, 10);
  await page.mouse.up();
  assert.equal(await text(page, '#summary, #range'), '65 ms of cpu-clock · 65 samples|30 ms to 95 ms');
  await page.click('#threads');
  await page.keyboard.type('work');
  await press(page, 'Enter', 'Escape');
  assert.equal(await table(), '100% 100% Main.serve app');

  await page.click('#theme');
  await page.waitForURL(/theme=dark/);
  const view = await text(page, 'header, nav, aside');
  await page.reload();
  assert.equal(await text(page, 'header, nav, aside'), view);
  assert.equal(await page.getAttribute('html', 'data-theme'), 'dark');
  await open('flame.html', '#zoom=9.x&range=7.2&threads=99&method=1e9&event=4&sort=%');
  assert.match(await text(page, '#summary'), / 100 samples$/);

  await page.setViewportSize({width: 360, height: 640});
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
}

/** @type {Scenario} */
async function edges(page, open, faults) {
  await open('mixed.html');
  assert.match(await boxAt(page, 0.4, 1),
    /^Thread.run 50.0% .* inlined in C2 50.0% interpreted 25.0% C1 25.0% 25.0% repaired.* 25.0% coarse/);
  assert.match(await boxAt(page, 0.6, 1), /^VMThread::run 25.0%/);
  assert.match(await boxAt(page, 0.9, 1), /^\[kernel: not sampled\] 25.0% · 2 ms · 0 samples/);
  await press(page, 's');
  assert.match(await boxAt(page, 0.6, 1), /^clone3 75.0%/);
  await page.click('#quality.poor');
  assert.match(await text(page, '#quality-text'), /Lost: 2 samples/);
  await page.selectOption('#event', 'page-faults');
  assert.equal(await text(page, '#summary'), '5B page-faults · 1 sample');
  await press(page, 'Escape', 'e');
  assert.match(await text(page, '#summary'), /of cpu-clock/);
  assert.equal(await text(page, '#pauses'),
    '2 GC pauses · 1.5 ms in all · longest 1 ms · 3 pauses (2 ms) at unknown times');
  const [paused, unpaused] = [await pixelAt(page, 'timeline', 1.5 / 7, 2), await pixelAt(page, 'timeline', 3 / 7, 2)];
  assert(paused[0] - paused[2] > 100 && unpaused[3] === 0, 'red, and nothing');
  await open('mixed.html', '#range=3.7');
  assert.match(await text(page, '#pauses'), /^1 GC pause · 500 µs in all/);

  await open('wall.html');
  assert.equal(await text(page, '#legend > *, #pauses:visible'), 'I/O 60.0%|parked 40.0%');
  await open('wall.html', '#range=50.70');
  assert.equal(await text(page, '#summary, #legend > *'), '20 ms of wall · 1 sample|I/O 50.0%|parked 50.0%');

  await open('<i>.html', '#method=0');
  const name = '</script><!--<script><img src=//127.0.0.1:1/x>"\'\\\\x0a\\xff.f';
  assert.equal(await text(page, '#title, #threads, #lines .label'), '<i>.html|1 thread|<b>:1');
  assert((await boxAt(page, 0.5, 1)).startsWith(name));
  await page.click('#threads');
  for (const place of ['#summary', '#method-rows', '#detail-name', '#thread-rows', '#quality-text']) {
    assert((await text(page, place)).includes(name), place);
  }
  assert.equal(await page.locator('img').count(), 0);

  await open('deep.html', '#search=bottom');
  assert.equal(await text(page, '#matched'), '100% matched');
  await open('deep.html', `#zoom=${'0.'.repeat(3000)}`);
  assert.match(await boxAt(page, 0.5, 20), /^Deep.down 100%/);
  assert(await page.evaluate(() => document.getElementById('graph')?.scrollTop) === 2997 * ROW_HEIGHT);

  await open('empty.html');
  assert.equal(await text(page, '#empty:visible'), 'No samples here.');
  await press(page, 'ArrowDown', 'Enter', 'i');
  assert.deepEqual(faults, []);

  await open('cut.html');
  assert.match(await text(page, '#empty:visible'), /cut short/);
  await page.evaluate(() => fetch('http://127.0.0.1:1/').catch(() => {}));
  assert.match(faults.splice(0).join(), /Content Security Policy/);
}

/** @type {Scenario} */
async function comparisons(page, open) {
  const table = () => texts(page, '#method-rows .row');
  await open('diff.html');
  assert.match(await text(page, '#sides > *'),
    /^Before <old> 450 ms 450 samples\|After perf.data 650 ms 650 samples\|Change \+200 ms \+44%\|.* no verdict/);
  assert.match(await text(page, '#legend'), /Faster after .* Slower after added or removed/);
  assert.deepEqual(await table(), [
    '100 ms 400 ms +300 ms Main.slow app', '200 ms 0 −200 ms removed Main.gone app',
    '0 95 ms +95 ms added Main.fresh app', '145 ms 155 ms +10 ms Main.same app',
    '5 ms 0 −5 ms Main.rare app', '0 0 0 Main.main app']);
  await page.click('#sort-total');
  assert.equal((await table())[1], '450 ms 650 ms +200 ms Main.main app');

  const [slow, same, gone] = [await colourAt(page, 0.2, 2), await colourAt(page, 0.6, 2), await colourAt(page, 0.8, 2)];
  assert(slow[0] - slow[2] > 100 && gone[2] - gone[0] > 100 && Math.abs(same[0] - same[2]) < 15, 'orange, blue, grey');
  assert.match(await boxAt(page, 0.6, 2), /^Main.same .* Total 145 ms 155 ms \+10 ms \+6.9% .* within sampling noise$/);
  assert.match(await boxAt(page, 0.8, 2), /^Main.gone app removed .* Total 200 ms 0 −200 ms −100% .* 0 after$/);
  assert.match(await boxAt(page, 0.5, 1), /Total 450 ms 650 ms \+200 ms \+44% Self 0 0 0/);
  await page.mouse.down();
  await page.mouse.up();
  assert.equal((await texts(page, '#callees .row'))[1], '200 ms 0 −200 ms removed Main.gone app');
  await open('diff.html', '#inverted=true');
  assert.match(await boxAt(page, 0.2, 2), /^Main.main .* Total 100 ms 400 ms \+300 ms \+300% 100 samples/);

  await open('gate.html');
  assert.match(await text(page, '#summary, #sides > div'),
    /^CPU time per launch\|Before base \(3 launches\) 650 ms .*\|After head \(3 launches\) 650 ms .*\|Change 0 0%$/);
  await open('benchmarks.html', '#sort=total&search=benchmark');
  assert.equal(await text(page, '#summary'), 'CPU time per unit of work');
  assert.deepEqual(await table(), ['4 µs 5 µs +1 µs [benchmark: parse]', '1 ns 0.75 ns −0.25 ns [benchmark: add]']);
  assert.match(await boxAt(page, 0.2, 3), /^B.work .* Total 2 µs 3 µs \+1 µs \+50%/);
}

await withBrowser({views, edges}[process.argv[2]] ?? comparisons);
