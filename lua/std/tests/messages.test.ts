import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { createGame } from "../../../src/game/game.js";
import { luaLibrary } from "../../../src/tools/publish/lua-library.js";
import { tempFolder, toBytes } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { stageOf } from "../../../test/support/stage.js";

const PROTO = `syntax = "proto3";
  message Point { float X = 1; float Y = 2; float Z = 3; }
  message Npc { string Name = 1; int32 Speed = 2; repeated string Items = 3; Point Position = 4; }
  message Packet { oneof payload { Npc npc = 1; } }`;

const SERVER = `local Npc = Class("Npc", Class("Actor"))
  Npc.Super.Speed, Npc.Items, Npc.NotInTheMessage = 3, Json.Decode('["axe"]'), true
  function Npc:Init(name) self.Name, self.Position = name, Vector(1, 2, 3) / 2 end
  function OnPlayerJoin() DS.Network:BroadcastMessage(MessageEnum.E_NPC, Npc:New("ann")) end`;

const CLIENT = `Client.Network:RegisterMessage(MessageEnum.E_NPC, {}, function(_, npc)
    print(npc.Name, npc.Speed, npc.Items[1], Vector(npc.Position))
  end)`;

const RECEIVED = "ann\t3\taxe\tVector(0.5, 1.0, 1.5)";

describe("an instance, with its defaults and a vector, is a message", () => {
  it("in WebAssembly", async () => {
    const files = { "proto/game.proto": PROTO, "server/main.lua": SERVER, "client/main.lua": CLIENT };
    const { stage, server, addBot } = stageOf(files);
    const bot = addBot();
    await stage.advance(1);
    expect([...server.logs, ...bot.printed]).toEqual([RECEIVED]);
  });

  describe.skipIf(!programs.lua)("on stock Lua 5.4", () => {
    it("without os and io, and with a strict _G", () => {
      const library = luaLibrary(createGame(toBytes({ "proto/game.proto": PROTO })), "both");
      const engine = `os, io, OnPlayerJoin = nil, nil, false
        setmetatable(_G, { __index = function(_, name) error(name) end, __newindex = error })
        local Tidewire = require("Tidewire")
        Tidewire.StartClient():Attach({ C2S_ReqMessageWithBytes = error })
        Tidewire.StartDS():Attach({
          UID = 1,
          S2C_RspMessageWithBytes = error,
          S2C_NtfMessageWithBytes = function(_, id, _, bytes) Client.Network:NtfMessage(id, bytes) end,
        })
        ${SERVER} ${CLIENT}
        Tidewire.Tick(0) OnPlayerJoin() Tidewire.Tick(1)`;
      const cwd = tempFolder({ ...Object.fromEntries(library), "engine.lua": engine });
      expect(execFileSync(programs.lua ?? "", ["engine.lua"], { cwd, encoding: "utf8" }).trim()).toBe(
        RECEIVED,
      );
    });
  });
});
