import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { type PipedHost, startPipedHost } from "../../../bench/native/piped-host.js";
import { type Files, tempFolder, tidewire } from "../../support/games.js";
import { type Lua, LUAS } from "../../support/luas.js";
import { openRelay } from "../../support/relay.js";
import { PROTO } from "../../support/stage.js";
import { POLLING, serve } from "./rig.js";

type Player = PipedHost & { lua: Lua };

export const LEAST = "Now UnixTime Connect ReadFile";

/** Starts a guest on each Lua. In the options, `LUA` stands for its name. */
export function playOnEach(options: Record<string, string>, primitives = "all", ca?: Buffer): Player[] {
  const fields = Object.entries({ Room: "LUA", ...options }).map(([name, value]) => `${name} = [[${value}]]`);
  return LUAS.map((lua) => {
    const text = `{ Guest = true, Headless = true, ${fields.join(", ")} }`.replaceAll(
      "LUA",
      lua.name.replace(/\W/g, ""),
    );
    const args = [join(import.meta.dirname, "engine.lua"), text, primitives];
    const host = startPipedHost([lua.program, ...lua.flags], args, 15, ca);
    onTestFinished(host.kill);
    return { ...host, lua };
  });
}

export async function expectEnd(
  players: Player[],
  printed: (lua: Lua) => unknown,
  status = 0,
): Promise<void> {
  for (const { lua, exited, output } of players)
    expect([await exited, output.printed], `${lua.name}: ${output.logged}`).toEqual([status, printed(lua)]);
}

export async function waitForEach(players: Player[], pattern: (lua: Lua) => RegExp): Promise<void> {
  for (const { lua, output } of players)
    await expect.poll(() => `${lua.name}: ${output.printed}${output.logged}`, POLLING).toMatch(pattern(lua));
}

/** A game without a key, its package, and its server behind a relay. */
export async function serveWithoutUpdates(files: Files, command: "serve" | "dev" = "serve") {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "", ...files });
  const [installed, relay] = [join(tempFolder(), "package"), await openRelay()];
  const address = `tcp://${relay.address}`;
  const building = tidewire("build", game, "--target", "native", "--out", installed, "--server-url", address);
  const server = await serve(command, game, ...(command === "dev" ? ["--inspector-port", "0"] : []));
  expect(await building.exited, building.stderr).toBe(0);
  relay.leadTo(server.tcpUrl);
  return { game, installed, relay, server };
}
