import { chromium, type Locator, type Page } from '@playwright/test';
import { browserOptions } from '../browser';
import type { StartedPortal } from '../startedPortal';

/** Runs with a signed-in page. */
export async function withPage(
  portal: StartedPortal,
  use: (page: Page) => Promise<void>,
): Promise<void> {
  const browser = await chromium.launch(browserOptions);
  try {
    const page = await browser.newPage({
      baseURL: portal.origin,
      viewport: { width: 1360, height: 900 },
    });
    page.setDefaultTimeout(120_000);
    await page.goto(portal.link);
    await use(page);
  } finally {
    await browser.close();
  }
}

/** From a click until `text` has been painted, by the page's own clock. */
export async function clickUntil(
  target: Locator,
  text: string,
): Promise<number> {
  return target.evaluate(async (element: HTMLElement, wanted) => {
    const frame = (): Promise<number> => new Promise(requestAnimationFrame);
    const start = performance.now();
    element.click();
    while (!document.body.textContent?.includes(wanted)) await frame();
    await frame();
    return performance.now() - start;
  }, text);
}
