import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { flaggedLines } from "../../../test/support/language-server.js";
import { programs } from "../../../test/support/programs.js";
import { enlarged, type Files, load, writeFolder } from "../fixtures/game.js";
import { luaAnnotations } from "../index.js";

const fixture = (name: string) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");
const script = fixture("shop.lua");
const wrongLinesOf = (code: string) => code.split("\n").filter((line) => line.endsWith("-- wrong"));
const wrongLines = wrongLinesOf(script);

/** The lines, of any file, that the server warns about. */
function flaggedIn(game: Files): Promise<string[]> {
  const folder = writeFolder({
    ...game,
    ".luarc.json": JSON.stringify({ "workspace.library": ["generated"] }),
    "generated/protocol.lua": luaAnnotations(load(game)),
  });
  return flaggedLines(folder);
}

describe.skipIf(!programs.luaLanguageServer)("lua-language-server", () => {
  const game = { "proto/shop.proto": fixture("shop.proto"), "shared/shop.lua": script };

  it("flags the wrong lines and no others", async () => {
    expect(await flaggedIn({ ...game, "proto/awkward.proto": fixture("awkward.proto") })).toEqual(wrongLines);
  });

  it("knows the rest of the API, and follows inheritance", async () => {
    const proto = `syntax = "proto3";
      message Vector { float X = 1; float Y = 2; float Z = 3; }
      message Who { string Name = 1; }
      message Move { Vector to = 1; Who by = 2; }
      message Packet { oneof payload { Move move = 1; } }`;
    const api = fixture("api.lua");
    expect(await flaggedIn({ "proto/move.proto": proto, "shared/api.lua": api })).toEqual(wrongLinesOf(api));
  });

  it("flags the same lines beside a game's own id tables", async () => {
    const tables = {
      "shared/MessageEnum.lua": `local base = 0
        MessageEnum = { E_NONE = 0, E_BUY_REQ = base + 1, E_BUY_RSP = 2, E_PING = 3, E_VOICE = 4, E_MAX = 9 }
        MessageEnum.E_LIMIT = MessageEnum.E_MAX`,
      "shared/MessageName.lua": 'MessageName = { "Buy_Req", "Buy_Rsp", "Ping", "bytes" }',
      "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_POOR = 1 }",
    };
    expect(await flaggedIn({ ...game, ...tables })).toEqual(wrongLines);
  });

  it("knows every value of a long enum, and every field of a long oneof", async () => {
    const numbers = Array.from({ length: 500 }, (_, index) => index + 1);
    const long = `syntax = "proto3";
      enum Place { NOWHERE = 0; ${numbers.map((n) => `PLACE_WITH_A_LONG_NAME_${n} = ${n};`).join("")} }
      message Trip {
        oneof way { ${numbers.map((n) => `bool way_with_a_long_name_${n} = ${n};`).join("")} }
        Place to = 1000;
      }`;
    const wrong = ['trip.to = "ELSEWHERE"', 'trip.way = "other"'];
    const right = [
      'trip.to = "PLACE_WITH_A_LONG_NAME_500"',
      "trip.to = 7",
      'trip.way = "way_with_a_long_name_500"',
    ];
    const trip = ["---@param trip Trip", "return function(trip)", ...right, ...wrong, "end"].join("\n");
    expect(await flaggedIn({ ...game, "proto/long.proto": long, "shared/shop.lua": trip })).toEqual(wrong);
  });

  it("flags the wrong lines among hundreds of messages", async () => {
    const large = enlarged(fixture("shop.proto"), 400);
    expect(await flaggedIn({ ...game, "proto/shop.proto": large })).toEqual(wrongLines);
  });
});
