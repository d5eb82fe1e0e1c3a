import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import type { Browser, Page } from "playwright-core";
import { Child } from "../lib/child.js";
import type { Arrivals } from "./page.js";
import type { ServerApi } from "./server-process.js";

const MOST_TRIES = 100;

/** A server in a process of its own, and a page in Chromium that runs `page.ts`. */
export class Rig {
  readonly server = new Child<ServerApi>(new URL("server-process.js", import.meta.url), { name: "server" });
  port = 0;
  private page: Page | undefined;

  async start(browser: Browser, udp: Parameters<ServerApi["listen"]>[0]): Promise<void> {
    this.port = await this.server.call("listen", udp);
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(new URL("../../datagrams/page.ts", import.meta.url))],
      bundle: true,
      write: false,
      globalName: "bench",
      footer: { js: "globalThis.bench = bench;" },
    });
    this.page = await browser.newPage();
    await this.page.goto(`http://127.0.0.1:${this.port}/tidewire/protocol.json`);
    await this.page.evaluate(outputFiles[0].text);
  }

  inPage<Result>(name: string, argument?: unknown): Promise<Result> {
    return this.page!.evaluate(`bench.${name}(${JSON.stringify(argument) ?? ""})`);
  }

  /** Sends messages to every client, and waits until they have all come or none has for a while. */
  async push(count: number, perSecond: number, clients: number, timeoutMs: number): Promise<Arrivals> {
    const all: Arrivals = { transits: [], byChannel: 0 };
    await this.server.call("push", count, perSecond);
    let lastAt = performance.now();
    while (all.transits.length < count * clients && performance.now() - lastAt < timeoutMs) {
      await sleep(50);
      const { transits, byChannel } = await this.inPage<Arrivals>("takeArrivals");
      if (transits.length > 0) lastAt = performance.now();
      all.transits = all.transits.concat(transits);
      all.byChannel += byChannel;
    }
    return all;
  }

  async awaitChannels(clients: number): Promise<void> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      if ((await this.push(1, 1, clients, 300)).byChannel === clients) return;
      await sleep(100);
    }
    throw new Error("The data channels did not open");
  }

  async stop(): Promise<void> {
    await this.page?.close();
    await this.server.stop();
  }
}
