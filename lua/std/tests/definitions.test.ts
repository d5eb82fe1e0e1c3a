import { expect, it } from "vitest";
import { load } from "../../../src/protocol/fixtures/game.js";
import { luaAnnotations } from "../../../src/protocol/index.js";
import { evaluateLua } from "../../../src/vm/evaluate.js";
import { PROTO, stageOf } from "../../../test/support/stage.js";

/** `arg` is the stand-alone interpreter's. */
const LUA_OWN = evaluateLua(
  'local names = { "arg" } for name in pairs(_G) do names[#names + 1] = name end return table.concat(names, " ")',
  [],
).split(" ");

/** Prints each public name as `Owner.Name`. What only instances have is listed under its type. */
const WALK = `local function walk(owner, container)
    for name, value in pairs(container) do
      if type(name) == "string" and name:find("^%a") then
        print(owner .. name)
        if type(value) == "table" and name:find("^%u") then walk(owner .. name .. ".", value) end
      end
    end
  end
  local function walkAll()
    walk("", _G)
    walk("Class.Object.", getmetatable(Class("B", Class("A"))).__index)
    walk("Timer.Handle.", getmetatable(Timer.After(1, os.time)))
    walk("Vector.", Vector())
    if DS then walk("DS.Player.", DS:GetPlayer(DS:GetPlayers()[1])) end
  end
  _G[DS and "OnPlayerJoin" or "OnJoin"] = walkAll`;

function declaredNames(definitions: string): Set<string> {
  const names = new Set<string>();
  const locals = new Map<string, string>();
  let type = "";
  for (const line of definitions.split("\n")) {
    type = /^---@class (?:\(exact\) )?([\w.]+)/.exec(line)?.[1] ?? type;
    const [, local] = /^local (\w+) =/.exec(line) ?? [];
    const [, field] = /^---@field (\w+)/.exec(line) ?? [];
    const [, owner, member] = /^(?:function )?(?:(\w+)[.:])?(\w+)(?:\(| =)/.exec(line) ?? [];
    if (local) locals.set(local, type);
    if (field) names.add(`${type}.${field}`);
    if (member) names.add(owner ? `${locals.get(owner) ?? owner}.${member}` : member);
  }
  return names;
}

it("defines every public name of a room and of a client", async () => {
  const { stage, server, addBot } = stageOf({ "server/main.lua": WALK, "client/main.lua": WALK });
  const bot = addBot();
  await stage.advance(0.5);
  const names = [...server.printed, ...bot.printed].filter((name) => !LUA_OWN.includes(name));
  expect([...server.logs, ...bot.logs]).toEqual([]);
  expect(names).toEqual(expect.arrayContaining(["DS.Network.SendMessage", "Client.UID", "Class.Object.New"]));

  const declared = declaredNames(luaAnnotations(load({ "proto/game.proto": PROTO })));
  expect(names.filter((name) => !declared.has(name))).toEqual([]);
});
