import fc from "fast-check";
import { expect, it } from "vitest";
import { startTicker } from "./ticker.js";
import { VirtualTime } from "./virtual-time.js";

it("fires the timers that are not cancelled, by deadline and then in the order they were set", () => {
  const timers = fc.array(fc.record({ deadline: fc.nat(20), isCancelled: fc.boolean() }), { maxLength: 60 });
  fc.assert(
    fc.property(timers, (plans) => {
      const time = new VirtualTime();
      const fired: number[] = [];
      const set = plans.map(({ deadline }, index) => time.scheduler.at(deadline, () => fired.push(index)));
      for (const [index, { isCancelled }] of plans.entries())
        if (isCancelled) time.scheduler.cancel(set[index]);
      time.advance(1);
      const kept = [...plans.keys()].filter((index) => !plans[index].isCancelled);
      expect(fired).toEqual(kept.sort((first, second) => plans[first].deadline - plans[second].deadline));
    }),
    { seed: 1 },
  );
});

it("leaves what a task adds for the next run, but still ends the turn", () => {
  const { scheduler } = new VirtualTime();
  const events: string[] = [];
  scheduler.soon(function again() {
    events.push("soon");
    scheduler.soon(again);
    scheduler.at(0, () => events.push("timer"));
    scheduler.atEndOfTurn(() => events.push("end"));
  });
  scheduler.run();
  expect(events).toEqual(["soon", "end"]);
});

it.each(["soon", "atEndOfTurn"] as const)(
  "keeps the tasks of %s that are behind one that throws",
  (method) => {
    const { scheduler } = new VirtualTime();
    const events: string[] = [];
    scheduler[method](() => events.push("before"));
    scheduler[method](() => expect.fail("thrown"));
    scheduler[method](() => events.push("after"));
    expect(() => scheduler.run()).toThrow("thrown");
    expect(scheduler.nextDeadline()).toBe(-Infinity);
    scheduler.run();
    expect(events).toEqual(["before", "after"]);
  },
);

it("ticks without drift, and drops most of the ticks that a stall has lost", () => {
  const time = new VirtualTime();
  let ticks = 0;
  startTicker(time.scheduler, 30, () => ticks++);
  time.advance(100.01);
  expect(ticks).toBe(3000);
  time.now += 60_000;
  time.advance(0.001);
  expect(ticks).toBeLessThan(3010);
});
