import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { tempFolder } from "../../test/support/games.js";
import { readGameFolder } from "./folder.js";
import { createGame } from "./game.js";

const log = (): void => undefined;

it.each([0, 60_000])("keeps the bytes of unchanged files that are %i ms old, and sees an edit", (age) => {
  const folder = tempFolder({ "server/a.lua": "return 1", "server/b.lua": "return 1", "assets/c.txt": "1" });
  vi.setSystemTime(Date.now() + age);
  onTestFinished(() => void vi.useRealTimers());
  const first = readGameFolder(folder, log);
  writeFileSync(join(folder, "server/b.lua"), age === 0 ? "return 2" : "return 22");
  const second = readGameFolder(folder, log, first);
  expect([...second].filter(([path, bytes]) => bytes !== first.get(path)).map(([path]) => path)).toEqual([
    "server/b.lua",
  ]);
});

it("follows an edit of a script that the id tables require, and of a .proto file", () => {
  const files = (id: number, type: string, other = "") =>
    new Map(
      Object.entries({
        "proto/game.proto": `syntax = "proto3"; message Ping { ${type} n = 1; }`,
        "shared/first.lua": `return ${id} ${other}`,
        "shared/MessageEnum.lua": 'MessageEnum = { E_PING = require("first") }',
        "shared/MessageName.lua": 'MessageName = { [MessageEnum.E_PING] = "Ping" }',
      }).map(([path, text]) => [path, Buffer.from(text)]),
    );
  const game = createGame(files(1, "int32"));
  expect(createGame(files(1, "int32", "-- edited"), game).protocol).toBe(game.protocol);
  expect(createGame(files(2, "int32"), game).protocol.route(2)?.constant).toBe("E_PING");
  expect(createGame(files(1, "bool"), game).protocol.route(1)?.type?.fields[0].typeName).toBe("bool");
});
