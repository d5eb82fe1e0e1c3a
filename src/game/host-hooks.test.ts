import { expect, it, onTestFinished } from "vitest";
import { tempFolder } from "../../test/support/games.js";
import { luaTestReports } from "../../test/support/lua-tests.js";
import { PROTO } from "../../test/support/stage.js";
import { serve } from "../server/index.js";
import { openStage } from "../tools/testing/index.js";

/** A game whose host and room note what happens to them. */
function noting(failing = "") {
  const notes: string[] = [];
  Object.assign(globalThis, { notes });
  onTestFinished(() => void Reflect.deleteProperty(globalThis, "notes"));
  const files = {
    "proto/game.proto": PROTO,
    "server/main.lua": 'function OnStart() Note("OnStart") end function OnStop() Note("OnStop") end',
    "server/host.ts": `import { defineHost, fn } from "tidewire/host";
      const hook = (name) => async () => {
        await new Promise((resolve) => setTimeout(resolve, 5));
        if (name === "${failing}") throw new Error("no database");
        notes.push(name);
      };
      export default defineHost({
        expose: { Note: fn(["string"], (text) => void notes.push(text)) },
        onStart: hook("onStart"),
        onStop: hook("onStop"),
      });`,
  };
  return { notes, files };
}

const ORDER = ["onStart", "OnStart", "OnStop", "onStop"];
const SPEC = { "test/a_spec.lua": 'it("a", function() Test.Room() end)' };

it("runs a host's hooks around a server's rooms, a stage's, and each test", async () => {
  const { notes, files } = noting();
  await (await serve({ game: tempFolder(files), port: 0 })).close();
  expect(notes.splice(0)).toEqual(ORDER);
  await (await openStage(tempFolder(files))).close();
  expect(notes.splice(0)).toEqual(ORDER);
  expect(await luaTestReports({ ...files, ...SPEC })).toEqual(["passed"]);
  // The first run only lists the file's tests.
  expect(notes).toEqual(["onStart", "onStop", ...ORDER]);
});

it("starts no room if onStart fails", async () => {
  const { notes, files } = noting("onStart");
  const failure = /^onStart of server\/host.ts has failed: Error: no database/;
  await expect(serve({ game: tempFolder(files), port: 0 })).rejects.toThrow(failure);
  expect(await luaTestReports({ ...files, ...SPEC })).toEqual([expect.stringMatching(failure)]);
  expect(notes).toEqual([]);
});

it("logs a failure of onStop, and closes all the same", async () => {
  const logs: string[] = [];
  const game = tempFolder(noting("onStop").files);
  await (await serve({ game, port: 0, log: (_, text) => void logs.push(text) })).close();
  expect(logs).toContainEqual(
    expect.stringMatching(/^onStop of server\/host.ts has failed: Error: no database/),
  );
});
