import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../../../test/support/games.js";
import { onBothHosts } from "./hosts.js";

const page = readFileSync(join(ROOT, "docs/lua.md"), "utf8");
const game = [...page.matchAll(/```lua\n(.*?)```/gs)].map(([, code]) => code).join("\n");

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
