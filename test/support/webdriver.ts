// The few commands of W3C WebDriver that the tests need. Playwright can drive only its own builds of Firefox and WebKit.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { freePort } from "../../scripts/free-port.js";

export interface DrivenTab {
  goto(url: string): Promise<unknown>;
  reload(): Promise<unknown>;
  click(selector: string): Promise<unknown>;
  /** The value of a JavaScript expression, which may be a promise. */
  evaluate(expression: string): Promise<unknown>;
  /** Also closes the windows that the tab has opened. */
  close(): Promise<unknown>;
}

export interface DrivenBrowser {
  /** The tab before it must have been closed. */
  newTab(): Promise<DrivenTab>;
  close(): Promise<unknown>;
}

/** Starts a driver program, and one session of its browser, with a temporary home folder. */
export async function launch(program: string, capabilities: object, variables = {}): Promise<DrivenBrowser> {
  const [home, port] = [mkdtempSync(join(tmpdir(), "tidewire-browser-")), await freePort()];
  const env = { ...process.env, ...variables, HOME: home, TMPDIR: home };
  const driver = spawn(program, [`--port=${port}`], { env, stdio: "ignore", detached: true });
  const exited = once(driver, "exit");
  let base = `http://127.0.0.1:${port}`;

  async function send(method: string, path: string, body?: object) {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(base + path, { method, headers, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`);
    return value;
  }

  async function close(): Promise<void> {
    await send("DELETE", "").catch(() => undefined);
    // The browser's processes are in the driver's process group.
    process.kill(-driver.pid!, "SIGKILL");
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }

  try {
    await vi.waitFor(() => send("GET", "/status"), { timeout: 20_000 });
    const session = await send("POST", "/session", { capabilities: { alwaysMatch: capabilities } });
    base += `/session/${session.sessionId}`;
  } catch (error) {
    await close();
    throw error;
  }
  // A session ends with its last window, so this one stays open.
  const spare = await send("GET", "/window");
  const switchTo = (handle: string) => send("POST", "/window", { handle });

  const tab: DrivenTab = {
    goto: (url) => send("POST", "/url", { url }),
    reload: () => send("POST", "/refresh", {}),
    async click(selector) {
      const [id] = Object.values(await send("POST", "/element", { using: "css selector", value: selector }));
      await send("POST", `/element/${String(id)}/click`, {});
    },
    evaluate: (expression) => send("POST", "/execute/sync", { script: `return ${expression}`, args: [] }),
    async close() {
      for (const handle of await send("GET", "/window/handles")) {
        if (handle === spare) continue;
        await switchTo(handle);
        await send("DELETE", "/window");
      }
      await switchTo(spare);
    },
  };
  return {
    async newTab() {
      await switchTo((await send("POST", "/window/new", { type: "window" })).handle);
      return tab;
    },
    close,
  };
}
