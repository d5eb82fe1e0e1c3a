import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import type { VirtualTime } from "../../core/time/virtual-time.js";
import type { Rooms } from "../../server/rooms.js";

const ISO_TIME = z.union([z.iso.date(), z.iso.datetime({ offset: true })]);
const END_OF_9999 = 253_402_300_800_000;

/** Takes ISO 8601 text, or seconds as `os.time` gives them, and returns Unix milliseconds. */
export function readTime(given: unknown): number {
  const time =
    typeof given === "number"
      ? given * 1000
      : ISO_TIME.safeParse(given).success
        ? Date.parse(given as string)
        : NaN;
  if (time >= 0 && time < END_OF_9999) return time;
  throw new InputError(
    `the time must be like "2030-01-06T23:59:50Z", or seconds as os.time gives them, not ${JSON.stringify(given)}`,
  );
}

/** Changes the date. No time passes, so timers and timeouts are not affected. */
export function setDate(time: VirtualTime, servers: Rooms[], unixTime: number): void {
  const { scheduler } = time;
  scheduler.origin = unixTime - time.now;
  for (const room of servers.flatMap((server) => server.all())) room.scheduler.origin = scheduler.origin;
}

/**
 * Has JavaScript's `Date` tell virtual time, until the result is called. It replaces the global, since a host's
 * packages read the date too.
 */
export function replaceDate(time: VirtualTime): () => void {
  const real = Date;
  globalThis.Date = new Proxy(real, {
    construct: (_, args, target) =>
      Reflect.construct(real, args.length > 0 ? args : [time.unixTime()], target) as Date,
    apply: () => new real(time.unixTime()).toString(),
    get: (_, key) => (key === "now" ? time.unixTime : (Reflect.get(real, key) as unknown)),
  });
  return () => void (globalThis.Date = real);
}
