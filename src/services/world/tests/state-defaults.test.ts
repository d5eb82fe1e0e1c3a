import { expect, it } from "vitest";
import { worldStage } from "./games.js";

it("gives a state its declared defaults as its own fields, on both ends", async () => {
  const { stage, server, addBot } = await worldStage({
    "proto/game.proto": `syntax = "proto2"; message Hero { optional int32 health = 1 [default = 100]; }
      message Packet { oneof payload { Hero news = 1; } }`,
    "server/main.lua": `function OnStart()
      local state = DS.World:Spawn({ Kind = "hero", StateType = "Hero" }).State
      print(state.health, Json.Encode(state))
    end`,
    "client/main.lua": "function OnEntityAdded(e) print(e.State.health, Json.Encode(e.State)) end",
  });
  const bot = addBot();
  await stage.advance(1);
  expect([...server.printed, ...bot.printed]).toEqual(Array(2).fill('100\t{"health":100}'));
});
