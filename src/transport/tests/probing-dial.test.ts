import { afterEach, beforeEach, expect, it, vi } from "vitest";
import type { Dial } from "../../core/link/socket.js";
import { probingDial } from "../probing-dial.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

/** Dials once a second through an outage. Returns when it was back, and how many WebSockets had failed. */
async function throughOutage(outageSeconds: number, canProbe: boolean) {
  const probed = new Set<string>();
  let [second, failures, isBack] = [0, 0, false];
  vi.stubGlobal("fetch", (url: URL) => {
    probed.add(url.href);
    return Promise.resolve({ ok: canProbe && second >= outageSeconds });
  });
  const webSocket: Dial<Uint8Array> = (listener) => {
    if (second >= outageSeconds) queueMicrotask(() => listener.opened());
    else failures++;
    return { send() {}, unsent: () => 0, setPaused() {}, close() {}, abort() {} };
  };
  const dial = probingDial("wss://game.example/p1", webSocket);
  for (; ; second++) {
    dial({ opened: () => (isBack = true), receive() {}, closed() {}, violated() {} });
    await vi.advanceTimersByTimeAsync(1000);
    if (isBack) return { backAt: second, failures, probed: [...probed] };
  }
}

it("is back as soon as the server is, with few failures for Firefox to count", async () => {
  const probed = ["https://game.example/p1/tidewire/protocol.json"];
  expect(await throughOutage(26, true)).toEqual({ backAt: 26, failures: 5, probed });
  expect(await throughOutage(600, true)).toEqual({ backAt: 600, failures: 9, probed });
});

it("comes back where no probe gets through", async () => {
  expect((await throughOutage(7, false)).backAt).toBe(10);
});
