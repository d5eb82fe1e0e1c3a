import { nameOfFunction } from "../../script/function-names.js";
import type { Script } from "../../script/script.js";
import type { RoomContext } from "../room/context.js";

/** A room that is too slow overruns every tick. */
const QUIET_MS = 60_000;
/** A tick in which Lua has worked for less than this share of its time was held up by something else. */
const LEAST_SHARE_OF_LUA = 0.5;

/** Logs the hottest function of a tick that has taken longer than the time between two ticks. */
export function logOverruns(room: RoomContext, script: Script): void {
  const { hotSpots, interrupter } = script.vm.guard;
  const { now } = room.server.scheduler;
  const allowedMs = 1000 / room.settings.tickRate;
  let startedAt = 0;
  let interruptionsBefore = 0;
  let quietUntil = -Infinity;
  room.hooks.beforeTick.unshift(() => {
    hotSpots.clear();
    startedAt = now();
    interruptionsBefore = interrupter.count;
  });
  room.hooks.afterTick.push(() => {
    // An interruption has been logged already, with its traceback.
    if (hotSpots.totalMs < allowedMs * LEAST_SHARE_OF_LUA || interrupter.count > interruptionsBefore) return;
    const [endedAt, hottest] = [now(), hotSpots.hottest()];
    if (endedAt - startedAt <= allowedMs || endedAt < quietUntil || hottest === undefined) return;
    quietUntil = endedAt + QUIET_MS;
    const { path, line, ms } = hottest;
    room.log(
      "warn",
      `A tick took ${Math.round(endedAt - startedAt)} ms, where ${Math.round(allowedMs)} ms lie between two. ` +
        `Its hottest function was ${nameOfFunction(script.snapshot, path, line)} at ${path}:${line}, with about ${Math.round(ms)} ms`,
    );
  });
}
