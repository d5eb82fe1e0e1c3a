import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { CHROMIUM_FLAGS } from "../../bench/datagrams/chromium.js";
import { programs } from "./programs.js";

export interface Tab {
  page: Page;
  /** What the console showed as an error or a warning, and what the page threw. */
  problems: string[];
  /** The path of each HTTP request. */
  requests: string[];
}

/** Keeps one Chromium for the suite that calls this. Each tab is closed when its test ends. */
export function useBrowser(
  flags = ["--disable-gpu"],
): (url: string, options?: BrowserContextOptions) => Promise<Tab> {
  let browser: Browser;
  beforeAll(async () => {
    const args = [...CHROMIUM_FLAGS, ...flags];
    browser = await chromium.launch({ executablePath: programs.chromium, args });
  });
  afterAll(() => browser.close());

  return async function openTab(url, options) {
    const context = await browser.newContext(options);
    onTestFinished(() => context.close());
    const tab: Tab = { page: await context.newPage(), problems: [], requests: [] };
    tab.page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) tab.problems.push(message.text());
    });
    tab.page.on("pageerror", (error) => tab.problems.push(error.message));
    tab.page.on("request", (request) => tab.requests.push(new URL(request.url()).pathname));
    await tab.page.goto(url.replace(/^ws/, "http"));
    return tab;
  };
}

/** Waits until an element's text contains this, or matches it. */
export async function expectText(page: Page, selector: string, text: string | RegExp): Promise<void> {
  await expect.poll(() => page.textContent(selector), { timeout: 20_000 }).toMatch(text);
}
