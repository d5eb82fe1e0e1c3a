// A native client keeps the player's token off the network unless it has TLS. Nothing here opens a socket.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { printedBy, start, tempFolder, tidewire } from "../../support/games.js";
import { onEachLua } from "../../support/luas.js";
import { PROTO } from "../../support/stage.js";

const SAFE = [
  "tcp://127.0.0.1:1",
  "tcp://[::1]:1",
  "ws://localhost/a",
  "tls://a.invalid:1",
  "wss://a.invalid",
];
const OPEN = [
  "tcp://a.invalid:1",
  "ws://192.0.2.1",
  "tcp://127.0.0.1.a.invalid:1",
  "ws://localhost:1@a.invalid",
  "ws://a.invalid/localhost",
];

const HOST = `local stream = {}
for _, name in ipairs({ "Send", "Close", "Ending" }) do stream[name] = function() end end
function stream.Receive() return "" end
function stream.Status() return 0 end
for index = 2, #arg do
  local outcome
  local client = dofile(arg[1] .. "/tidewire/client.lua")({
    Now = os.clock,
    UnixTime = os.time,
    ReadFile = function(path) local file = io.open(path, "rb") return file and file:read("*a") end,
    Connect = function() outcome = "dialled" return stream end,
  }, { Package = arg[1], Guest = true, Server = arg[index], Log = function() end })
  for _ = 1, 100 do client.Pump() end
  print(outcome or client.Notices.Status:match("others could read the player's token"))
end`;

function build(...flags: string[]) {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "", "client/main.lua": "" });
  const out = join(tempFolder(), "package");
  return { out, building: tidewire("build", game, "--target", "native", "--out", out, ...flags) };
}

it.each(OPEN)("refuses to build a package for %s", async (url) => {
  const { out, building } = build("--server-url", url);
  expect([await building.exited, building.stderr, existsSync(out)]).toEqual([
    1,
    expect.stringContaining("or pass --allow-cleartext"),
    false,
  ]);
});

onEachLua(
  (lua) => {
    async function dialEach(...flags: string[]): Promise<string[]> {
      const { out, building } = build(...flags);
      await printedBy(building);
      const host = start(lua.program, ["host.lua", out, ...SAFE, ...OPEN], tempFolder({ "host.lua": HOST }));
      return (await printedBy(host)).trim().split("\n");
    }

    it("dials no other machine without TLS, on any host", async () => {
      expect(await dialEach("--server-url", SAFE[0])).toEqual([
        ...SAFE.map(() => "dialled"),
        ...OPEN.map(() => "others could read the player's token"),
      ]);
    });

    it("dials any machine if its package allows that", async () => {
      expect(await dialEach("--server-url", OPEN[0], "--allow-cleartext")).toEqual(
        [...SAFE, ...OPEN].map(() => "dialled"),
      );
    });
  },
  ({ name }) => name === "LuaJIT" || name === "Lua 5.4",
);
