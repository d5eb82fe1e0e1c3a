import { chromium } from "playwright-core";
import { serve } from "../../src/server/serve.js";
import { CHROMIUM_FLAGS } from "../datagrams/chromium.js";
import { benchPath } from "../lib/paths.js";
import { findProgram } from "../lib/programs.js";
import { median, quantiles } from "../lib/statistics.js";
import type { Row, SuiteOptions } from "../lib/suite.js";
import { INPUT_RATE } from "./rules.js";

const ROUND_TRIP_MS = 300;
const TICK_RATE = 20;
const WARM_UP_MS = 3000;

/** Times the page's handling of each WebSocket message. */
const TIME_MESSAGES = `globalThis.durations = [];
  const { addEventListener } = WebSocket.prototype;
  WebSocket.prototype.addEventListener = function (type, listener) {
    addEventListener.call(this, type, type !== "message" ? listener : (event) => {
      const start = performance.now();
      listener(event);
      durations.push(performance.now() - start);
    });
  };`;

/** A Lua game in Chromium, whose server corrects it in every tick. A figure is all that the page does with one tick. */
export async function resimulationRows({ quick }: SuiteOptions): Promise<Row[]> {
  const executablePath = await findProgram("chromium");
  const browser = await chromium.launch({ executablePath, args: [...CHROMIUM_FLAGS, "--disable-gpu"] });
  const game = benchPath("netcode/game");
  const server = await serve({ game, port: 0, udpPort: "off", network: `${ROUND_TRIP_MS}ms` });
  try {
    const page = await browser.newPage();
    const output = page.locator("#tidewire-output");
    await page.addInitScript(TIME_MESSAGES);
    await page.goto(`http://127.0.0.1:${server.port}`);
    await output.filter({ hasText: /resimulated [1-9]/ }).waitFor();
    await page.waitForTimeout(WARM_UP_MS);
    await page.evaluate("durations.length = 0");
    await page.waitForTimeout(quick ? 4000 : 20_000);
    const durations = await page.evaluate<number[]>("durations");
    const counts = [...(await output.textContent())!.matchAll(/resimulated (\d+)/g)];
    const inputs = median(counts.map(([, count]) => Number(count))) / TICK_RATE;
    if (inputs < (INPUT_RATE * ROUND_TRIP_MS) / 1000 - 1)
      throw new Error(`A correction stepped only ${inputs} inputs again`);
    const [middle, slow] = quantiles(durations, [0.5, 0.95]);
    const row = { unit: "ms", better: "lower", peers: {} } as const;
    return [
      { ...row, name: "resimulation", ours: middle },
      { ...row, name: "resimulation-p95", ours: slow },
      { ...row, name: "resimulation-inputs", unit: "inputs", ours: inputs },
    ];
  } finally {
    await browser.close();
    await server.close();
  }
}
