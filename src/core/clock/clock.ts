import type { Scheduler } from "../time/scheduler.js";

/** The server's time, as one end knows it. */
export interface Clock {
  /** In Unix milliseconds. While the clock is ready it never runs backwards. */
  now(): number;
  /** True from a session's first few probes until its end, and always on the server. */
  isReady(): boolean;
  /** In seconds: the median of the latest probes. 0 on the server, and before the first answer. */
  roundTrip(): number;
  /** In seconds: half of the round trip. */
  oneWayDelay(): number;
  /** In seconds: `now` is no further than this from the server's time. Infinite when that is unknown. */
  errorBound(): number;
}

/** The server's own clock. The machine's wall clock only sets its starting point, so it never jumps. */
export function serverClock(scheduler: Scheduler): Clock {
  return {
    now: () => scheduler.origin + scheduler.now(),
    isReady: () => true,
    roundTrip: () => 0,
    oneWayDelay: () => 0,
    errorBound: () => 0,
  };
}
