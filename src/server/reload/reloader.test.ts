import { deserialize, serialize } from "node:v8";
import { expect, it } from "vitest";
import { tempFolder, toBytes } from "../../../test/support/games.js";
import { createGame, type Game } from "../../game/game.js";
import { TABLES_GAME } from "../../services/tables/tests/game.js";
import { Reloader } from "./reloader.js";

it("keeps a worker's compiled tables through an edit of a script, and nothing else of the primary's message", async () => {
  const before = createGame(toBytes(TABLES_GAME));
  const rooms = { game: before, reload: (game: Game, done: () => void) => ((rooms.game = game), done()) };
  const site = { prepare: () => () => undefined };
  const log = () => undefined;
  const reloader = new Reloader(tempFolder({}), rooms as never, site as never, false, log, async () => {});
  const message = serialize(toBytes({ ...TABLES_GAME, "server/main.lua": "print(1)" }));
  expect(await reloader.reload({ files: deserialize(message), isTrial: false, log })).toEqual({
    status: "reloaded",
  });
  expect([...rooms.game.tables!].map(([path, bytes]) => bytes === before.tables!.get(path))).toEqual([
    true,
    true,
    true,
  ]);
  expect(rooms.game.files.get("server/main.lua")!.buffer).not.toBe(message.buffer);
});
