import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { programs } from "../../../test/programs.js";
import { enlarged, type Files, load, writeFolder } from "../fixtures/game.js";
import { luaAnnotations } from "../index.js";

type Report = Record<string, { range: { start: { line: number } } }[]>;

const fixture = (name: string) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");
const script = fixture("shop.lua");
const wrongLinesOf = (code: string) => code.split("\n").filter((line) => line.endsWith("-- wrong"));
const wrongLines = wrongLinesOf(script);

/** The lines, of any file, that the server warns about. */
function flaggedLines(game: Files): string[] {
  const folder = writeFolder({
    ...game,
    ".luarc.json": JSON.stringify({ "workspace.library": ["generated"] }),
    "generated/protocol.lua": luaAnnotations(load(game)),
  });
  const scratch = writeFolder({ "report.json": "" });
  spawnSync(programs.luaLanguageServer ?? "", [
    `--check=${folder}`,
    "--checklevel=Warning",
    "--check_format=json",
    `--check_out_path=${join(scratch, "report.json")}`,
    `--logpath=${scratch}`,
    `--metapath=${scratch}`,
  ]);
  const report = JSON.parse(readFileSync(join(scratch, "report.json"), "utf8")) as Report;
  return Object.entries(report).flatMap(([url, warnings]) => {
    const lines = readFileSync(new URL(url), "utf8").split("\n");
    const numbers = new Set(warnings.map(({ range }) => range.start.line));
    return lines.filter((_, number) => numbers.has(number));
  });
}

describe.skipIf(!programs.luaLanguageServer)("lua-language-server", { timeout: 60_000 }, () => {
  const game = { "proto/shop.proto": fixture("shop.proto"), "shared/shop.lua": script };

  it("flags the wrong lines and no others", () => {
    expect(flaggedLines({ ...game, "proto/awkward.proto": fixture("awkward.proto") })).toEqual(wrongLines);
  });

  it("knows the rest of the API, and follows inheritance", () => {
    const proto = `syntax = "proto3";
      message Vector { float X = 1; float Y = 2; float Z = 3; }
      message Who { string Name = 1; }
      message Move { Vector to = 1; Who by = 2; }
      message Packet { oneof payload { Move move = 1; } }`;
    const api = fixture("api.lua");
    expect(flaggedLines({ "proto/move.proto": proto, "shared/api.lua": api })).toEqual(wrongLinesOf(api));
  });

  it("flags the same lines beside a game's own id tables", () => {
    const tables = {
      "shared/MessageEnum.lua": `local base = 0
        MessageEnum = { E_NONE = 0, E_BUY_REQ = base + 1, E_BUY_RSP = 2, E_PING = 3, E_VOICE = 4, E_MAX = 9 }
        MessageEnum.E_LIMIT = MessageEnum.E_MAX`,
      "shared/MessageName.lua": 'MessageName = { "Buy_Req", "Buy_Rsp", "Ping", "bytes" }',
      "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_POOR = 1 }",
    };
    expect(flaggedLines({ ...game, ...tables })).toEqual(wrongLines);
  });

  it("knows every value of a long enum, and every field of a long oneof", () => {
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
    expect(flaggedLines({ ...game, "proto/long.proto": long, "shared/shop.lua": trip })).toEqual(wrong);
  });

  it("flags the wrong lines among hundreds of messages", () => {
    const large = enlarged(fixture("shop.proto"), 400);
    expect(flaggedLines({ ...game, "proto/shop.proto": large })).toEqual(wrongLines);
  });
});
