import { expect, it } from "vitest";
import { Placement } from "../placement.js";

function placementOf(loads: Record<string, [cpu: number, rooms: number, takesRooms?: boolean]>) {
  const placement = new Placement();
  const entries = Object.entries(loads);
  placement.update(
    new Map(
      entries.map(([id, [cpu, rooms, takesRooms = true]]) => [id, { cpu, rooms, takesRooms, isReady: true }]),
    ),
  );
  return placement;
}

const choices = (placement: Placement, count: number) =>
  Array.from({ length: count }, () => placement.choose()).join("");

it("goes by rooms among idle workers, and spreads a burst", () => {
  expect(
    choices(placementOf({ a: [0.01, 3], b: [0.05, 0], c: [0, 0, false] }), 7)
      .split("")
      .toSorted()
      .join(""),
  ).toBe("aabbbbb");
});

it("prefers the worker with less CPU, however many rooms it has, until its new rooms make up the difference", () => {
  expect(choices(placementOf({ a: [0.65, 2], b: [0.35, 20] }), 9)).toBe("bbbbbbbba");
});

it("does not count a room that turned out to be running, and has no choice when no other worker takes rooms", () => {
  const placement = placementOf({ a: [0, 0], b: [0, 0, false] });
  expect(placement.choose("a")).toBeUndefined();
  const even = placementOf({ a: [0, 0], b: [0, 0] });
  even.takeBack(even.choose()!);
  expect(choices(even, 2)).toBe("ab");
});
