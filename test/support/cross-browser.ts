// Runs a suite in three browser engines, behind one small interface.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { CHROMIUM_FLAGS } from "../../bench/datagrams/chromium.js";
import { openDisplay } from "../../bench/native/display.js";
import { programs } from "./programs.js";
import { type DrivenBrowser, type DrivenTab, launch } from "./webdriver.js";

export interface AnyTab extends DrivenTab {
  /** Waits until an element's text contains this, or matches it. A missing element's text is empty. */
  expectText(selector: string, text: string | RegExp): Promise<void>;
}

async function launchChromium(): Promise<DrivenBrowser> {
  const args = [...CHROMIUM_FLAGS, "--disable-gpu"];
  const browser = await chromium.launch({ executablePath: programs.chromium, args });
  return {
    async newTab() {
      const page = await (await browser.newContext()).newPage();
      return {
        goto: (url) => page.goto(url),
        reload: () => page.reload(),
        click: (selector) => page.click(selector),
        evaluate: (expression) => page.evaluate(expression),
        close: () => page.context().close(),
      };
    },
    close: () => browser.close(),
  };
}

function launchFirefox(): Promise<DrivenBrowser> {
  const prefs = {
    // Players have this delay after a failed WebSocket, and automation may turn it off.
    "network.websocket.delay-failed-reconnects": true,
    // WebRTC announces nothing on the local network.
    "media.peerconnection.ice.obfuscate_host_addresses": false,
  };
  return launch(programs.geckodriver!, { "moz:firefoxOptions": { args: ["-headless"], prefs } });
}

/** WebKitGTK has no headless mode. */
async function launchWebKit(): Promise<DrivenBrowser> {
  const folder = mkdtempSync(join(tmpdir(), "tidewire-display-"));
  const display = await openDisplay(folder);
  function closeDisplay(): void {
    display.close();
    rmSync(folder, { recursive: true, force: true });
  }
  const variables = { DISPLAY: display.name, WEBKIT_DISABLE_COMPOSITING_MODE: "1", NO_AT_BRIDGE: "1" };
  const browser = await launch(programs.webkit!, {}, variables).catch((error: unknown) => {
    closeDisplay();
    throw error;
  });
  return { ...browser, close: () => browser.close().finally(closeDisplay) };
}

const BROWSERS = [
  { name: "Chromium", isInstalled: programs.chromium, start: launchChromium },
  { name: "Firefox", isInstalled: programs.firefox && programs.geckodriver, start: launchFirefox },
  { name: "WebKit", isInstalled: programs.webkit && programs.xvfb, start: launchWebKit },
];

/** Each test opens one tab, which is closed when the test ends. */
export function describeInEachBrowser(
  suite: (openTab: (url: string) => Promise<AnyTab>, name: string) => void,
): void {
  for (const { name, isInstalled, start } of BROWSERS) {
    describe.skipIf(!isInstalled)(`in ${name}`, { timeout: 120_000 }, () => {
      let browser: DrivenBrowser | undefined;
      beforeAll(async () => void (browser = await start()), 120_000);
      afterAll(() => browser?.close());

      suite(async (url) => {
        const tab = await browser!.newTab();
        onTestFinished(async () => void (await tab.close()));
        await tab.goto(url.replace(/^ws/, "http"));
        const textOf = (selector: string) =>
          tab.evaluate(`document.querySelector(${JSON.stringify(selector)})?.textContent ?? ""`);
        return {
          ...tab,
          async expectText(selector, text) {
            await expect.poll(() => textOf(selector), { timeout: 30_000 }).toMatch(text);
          },
        };
      }, name);
    });
  }
}
