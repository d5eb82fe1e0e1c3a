import { setTimeout } from "node:timers/promises";
import { defineHost, fn, hostObject } from "tidewire/host";

let total = 0;

export default defineHost({
  expose: {
    Bank: {
      Add: fn(["integer"], "integer", async (amount) => (await setTimeout(20), (total += amount))),
      Ping: fn([], async () => undefined),
      Close: fn(["string"], () => {
        if (total === 13) throw new Error("the real bank was closed");
      }),
    },
    Sky: hostObject({}).method("Color", [], "string", () => "blue"),
  },
});
