import assert from 'node:assert/strict';
import {execSync} from 'node:child_process';
import {pathToFileURL} from 'node:url';
import {chromium} from 'playwright-core';
/** @import {Page} from 'playwright-core' */
/** @typedef {(file: string, fragment?: string) => Promise<void>} Open */

/**
 * Runs `use` on a blank tab of the Chromium on PATH. The page's errors and its requests for anything but a file are
 * faults, and fail the run unless `use` takes them out.
 * @param {(page: Page, open: Open, faults: string[]) => Promise<void>} use
 */
export async function withBrowser(use, options = {viewport: {width: 1400, height: 800}}) {
  const browser = await chromium.launch({executablePath: execSync('command -v chromium').toString().trim()});
  try {
    const page = await browser.newPage(options);
    /** @type {string[]} */
    const faults = [];
    page.on('pageerror', (error) => faults.push(`${error.stack}`));
    page.on('console', (message) => faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith('file:') || faults.push(request.url()));
    await use(page, async (file, fragment = '') => {
      await page.goto(pathToFileURL(file).href + fragment);
      // Chromium drops input until it has drawn the new page.
      await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    }, faults);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}
