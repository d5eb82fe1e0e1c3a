import { findLuaTests } from "../../src/tools/testing/index.js";
import { type Files, tempFolder } from "./games.js";
import { PROTO } from "./stage.js";

/** Runs the Lua tests of a game with `PROTO`, and gives each one's status, or its report if it has failed. */
export async function luaTestReports(files: Files): Promise<string[]> {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "", ...files });
  const reports = [];
  for (const test of await findLuaTests(game, { timeout: 60 })) {
    const result = await test.run();
    reports.push(result.status === "failed" ? result.report : result.status);
  }
  return reports;
}
