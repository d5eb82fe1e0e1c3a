import { EventEmitter } from "node:events";
import { expect, it, vi } from "vitest";
import type { ToPrimary, ToWorker } from "../calls.js";
import { Ipc } from "../ipc.js";

it("closes a socket that comes before its handler, or after its sender has ended", () => {
  const [near, far] = [new EventEmitter(), new EventEmitter()];
  const sendTo = (other) => (message, handle) => other.emit("message", message, handle);
  const primary: ToWorker = new Ipc(Object.assign(near, { send: sendTo(far) }));
  const worker: ToPrimary = new Ipc(Object.assign(far, { send: sendTo(near) }));
  function closingsOfASocket(): number {
    const handle = { readStop() {}, close: vi.fn<() => void>() };
    primary.tell("heartbeat", undefined);
    primary.call("adopt", {} as never, () => undefined, handle);
    return handle.close.mock.calls.length;
  }
  expect(closingsOfASocket()).toBe(1);
  worker.serve({ adopt: () => true });
  expect(closingsOfASocket()).toBe(0);
  worker.close();
  expect(closingsOfASocket()).toBe(1);
});
