import { expect, it } from "vitest";
import { VirtualTime } from "../../core/time/virtual-time.js";
import type { Game } from "../../game/game.js";
import type { RoomEvent } from "../room/events.js";
import type { Room } from "../room/room.js";
import { reloadFirstBatch, reloadRemaining } from "./reload-rooms.js";

/** Reloads rooms that take 100 ms each. Returns what each turn of the event loop did, and then the outcome. */
function reloadSlowRooms(names: string[], failing?: string): string[] {
  const time = new VirtualTime();
  const turns = new Map<number, string>();
  let spent = 0;
  const scheduler = Object.create(time.scheduler, {
    now: { value: () => time.now + spent },
    after: { value: time.scheduler.after.bind(time.scheduler) },
  });
  const rooms = names.map((name) => ({
    lease: { name, kind: name[0] },
    isOpen: () => true,
    receive(event: RoomEvent) {
      if (event.type === "prepareReload") spent += 100;
      if (event.type !== "finishReload") return name === failing ? "no" : undefined;
      turns.set(time.now, `${turns.get(time.now) ?? ""}${event.takesEdit ? "+" : "?"}${name}`);
      return undefined;
    },
  })) as unknown as Room[];
  let outcome = "";
  reloadFirstBatch(
    () => rooms,
    {} as Game,
    scheduler,
    (rest) => {
      if (typeof rest === "string") outcome = rest;
      else reloadRemaining(rest, {} as Game, scheduler, () => (outcome = "done"));
    },
  );
  time.advance(1);
  return [...turns.values(), outcome];
}

it("reloads slow rooms one at a time, once a room of each kind has tried the edit", () => {
  expect(reloadSlowRooms(["a1", "a2", "b1"])).toEqual(["?a1", "+b1", "+a2", "+a1", "done"]);
});

it("gives no slow room an edit that the last kind refuses", () => {
  expect(reloadSlowRooms(["a1", "a2", "b1"], "b1")).toEqual(["?a1", "?b1", "[b1] no"]);
});
