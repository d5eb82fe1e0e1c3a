import { expect, it } from "vitest";
import { tempFolder, tidewire, toBytes, writeFiles } from "../../test/support/games.js";
import { PROTO } from "../../test/support/stage.js";
import { warnOfMissedCallbacks } from "./callback-names.js";

function warningsFor(files: Record<string, string>): string[] {
  const warnings: string[] = [];
  warnOfMissedCallbacks(toBytes(files), Object.keys(files), (_, text) => void warnings.push(text));
  return warnings;
}

it.each([
  ["client", "OnJion", 'did you mean "OnJoin"?'],
  ["client", "OnJoined", 'did you mean "OnJoin"?'],
  ["client", "OnEntityAdd", 'did you mean "OnEntityAdded"?'],
  ["server", "on_player_join", 'did you mean "OnPlayerJoin"?'],
  ["server", "OnPlayerLeft", 'did you mean "OnPlayerLeave"?'],
  ["shared", "OnUpdate", 'did you mean "Update"?'],
  ["server", "OnJoin", "it is a callback of the client"],
  ["client", "OnPlayerJoin", "it is a callback of the server"],
])("warns in %s/ of %s", (folder, name, advice) => {
  const path = `${folder}/a.lua`;
  for (const code of [`function ${name}() end`, `${name} = function() end`])
    expect(warningsFor({ [path]: `\r\n${code}` })).toEqual([`${path}:2: nothing calls ${name}; ${advice}`]);
});

it("leaves callbacks, methods, locals, other names and what a script uses alone", () => {
  expect(
    warningsFor({
      "client/main.lua": "function OnJoin() end\nfunction OnInput() end\nfunction OnCoin() end",
      "client/shop.lua": "function Shop:OnJion() end\nlocal function update() end\nView.On('coin', OnCoin)",
      "shared/both.lua": "function OnPlayerJoin() end\nfunction OnAway() end",
      "assets/mod.lua": "function OnJion() end",
    }),
  ).toEqual([]);
});

it("warns under dev, at the start and of an edit", async () => {
  const game = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": "function OnStrat() end" });
  const dev = tidewire("dev", game, "--port", "0");
  await dev.waitFor(/Inspect at/);
  writeFiles(game, { "server/main.lua": "function Updte() end" });
  await dev.waitFor(/Reloaded/);
  expect(dev.stderr.match(/warn: .*/g)).toEqual([
    'warn: server/main.lua:1: nothing calls OnStrat; did you mean "OnStart"?',
    'warn: server/main.lua:1: nothing calls Updte; did you mean "Update"?',
  ]);
});
