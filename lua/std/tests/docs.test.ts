import { expect, it } from "vitest";
import { blocks } from "../../../test/support/manual.js";
import { onBothHosts } from "./hosts.js";

// The page's first example needs a room. The example of timers prints last, since it waits.
const [, timers, ...libraries] = blocks("docs/lua.md", "lua");
const game = [...libraries, timers].join("\n");

onBothHosts((host) => {
  it("prints what the page on scripts says after each -->", async () => {
    const promised = [...game.matchAll(/--> (.*)/g)].map(([, line]) => line);
    const lines = await host({ game }, [5]);
    expect(promised).not.toEqual([]);
    expect(
      lines.map((line) => line.replaceAll("\t", " ").replace(/server\/game\.lua:\d+/, "npc.lua:7")),
    ).toEqual(promised);
  });
});
