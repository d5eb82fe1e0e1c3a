import { expect, it } from "vitest";
import { VirtualTime } from "../time/virtual-time.js";
import { InFlight } from "./in-flight.js";

function setUp() {
  const time = new VirtualTime();
  const expired: string[] = [];
  const inFlight = new InFlight<string>(time.scheduler, 10_000, (name) =>
    expired.push(`${name}@${time.now}`),
  );
  return { time, expired, inFlight };
}

it("gives reply ids from 1 to 2^31-1, wraps, and passes over those still in use", () => {
  const { inFlight } = setUp();
  expect(inFlight.add("first")).toBe(1);
  inFlight.lastReplyId = 2 ** 31 - 2;
  expect([inFlight.add("last"), inFlight.add("wrapped")]).toEqual([2 ** 31 - 1, 2]);
  expect([inFlight.answer(1), inFlight.answer(1)]).toEqual(["first", undefined]);
});

it("gives up on a silent server 5 s after its timeout, with no further send", () => {
  const { time, expired, inFlight } = setUp();
  inFlight.add("a");
  inFlight.add("b");
  time.advance(2);
  inFlight.add("c");
  time.advance(100);
  expect(expired).toEqual(["a@15000", "b@15000", "c@17000"]);
});

it("gives up on a request that is never answered, however many later ones are", () => {
  const { time, expired, inFlight } = setUp();
  inFlight.add("lost");
  for (let second = 0; second < 30; second++) {
    inFlight.answer(inFlight.add("fine"));
    time.advance(1);
  }
  expect(expired).toEqual(["lost@15000"]);
});

it("does not make a later request wait for the allowance of one that has been answered", () => {
  const { time, expired, inFlight } = setUp();
  const slow = inFlight.add("slow");
  inFlight.allow(slow, 600_000);
  time.advance(20);
  inFlight.answer(slow);
  inFlight.add("lost");
  time.advance(100);
  expect(expired).toEqual(["lost@35000"]);
});
