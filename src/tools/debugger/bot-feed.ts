import type { Script } from "../../script/script.js";
import type { Feed } from "./yielding.js";

/** Stops a bot's ticks and timers. Its connection goes on, and each callback for that waits at its first line. */
export function botFeed(script: Script): Feed {
  const { scheduler, timers } = script;
  let pausedAt = 0;
  return {
    pause() {
      script.isPaused = true;
      pausedAt = scheduler.now();
      for (const timer of timers.values()) scheduler.cancel(timer);
    },
    resume() {
      script.isPaused = false;
      const pausedMs = scheduler.now() - pausedAt;
      for (const timer of timers.values()) scheduler.move(timer, timer.deadline + pausedMs);
    },
  };
}
