import type { Emitter, Implementation } from "../../../api/implementation.js";
import type { Clock } from "../../../core/clock/clock.js";
import type { Scheduler, Timer } from "../../../core/time/scheduler.js";
import type { common } from "../declaration.js";

interface TimedScript extends Pick<Emitter<typeof common>, "emit"> {
  readonly clock: Clock;
  readonly scheduler: Scheduler;
  /** By Lua's handle. The script cancels them when it ends. */
  readonly timers: Map<number, Timer>;
  /** Only a script under a guard has these. `endTimer` runs the body that it is given. */
  countTimer?(handle: number): void;
  readonly pendingWork?: { endTimer(handle: number, body?: (this: void) => void): void };
}

export function clock(script: TimedScript): Implementation<typeof common> {
  const { scheduler, timers } = script;
  return {
    now: () => script.clock.now(),
    isReady: () => script.clock.isReady(),
    roundTrip: () => script.clock.roundTrip(),
    oneWayDelay: () => script.clock.oneWayDelay(),
    errorBound: () => script.clock.errorBound(),
    startTimer: (handle, deadline) => {
      script.countTimer?.(handle);
      const timer = scheduler.at(deadline, () => {
        timers.delete(handle);
        if (script.pendingWork === undefined) script.emit("timer", handle);
        else script.pendingWork.endTimer(handle, () => script.emit("timer", handle));
      });
      timers.set(handle, timer);
    },
    stopTimer: (handle) => {
      scheduler.cancel(timers.get(handle));
      if (timers.delete(handle)) script.pendingWork?.endTimer(handle);
    },
  };
}
