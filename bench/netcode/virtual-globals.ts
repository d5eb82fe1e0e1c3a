import type { Timer } from "../../src/core/time/scheduler.js";
import type { VirtualTime } from "../../src/core/time/virtual-time.js";

/** Gives virtual time to a library that takes no clock. Returns the function that puts the real one back. */
export function useVirtualGlobals(time: VirtualTime): () => void {
  const real = { setInterval, clearInterval };
  const realDateNow = Date.now;
  const intervals = new Map<unknown, Timer>();
  Date.now = time.unixTime;
  performance.now = () => time.now;
  Object.assign(globalThis, {
    setInterval(task: () => void, milliseconds: number) {
      const handle = { unref: () => handle };
      // Node drops the fraction of a millisecond too.
      const plan = (): unknown =>
        intervals.set(handle, time.scheduler.at(time.now + Math.trunc(milliseconds), run));
      const run = (): void => (plan(), task());
      plan();
      return handle;
    },
    clearInterval(handle: NodeJS.Timeout) {
      if (intervals.has(handle)) time.scheduler.cancel(intervals.get(handle));
      else real.clearInterval(handle);
    },
  });
  return () => {
    Date.now = realDateNow;
    Reflect.deleteProperty(performance, "now");
    Object.assign(globalThis, real);
  };
}
