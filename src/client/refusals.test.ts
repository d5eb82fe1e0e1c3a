import { describe, expect, it } from "vitest";
import { toBytes } from "../../test/support/games.js";
import { PROTO, recorder } from "../../test/support/stage.js";
import { byteTools } from "../core/js/bytes.js";
import { LinkContext } from "../core/link/context.js";
import { createGame, playerFiles } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { Snapshot } from "../script/snapshot.js";
import { loadPrediction } from "../services/prediction/portable/built-in.js";
import { StoreError } from "../services/store/store-error.js";
import { Stage } from "../tools/testing/stage.js";
import { ClientScript } from "./client-script.js";

/** A client that waits for its server, as a page and a native host do. The test decides how each sign-in goes. */
function start(signIn: "works" | "fails" | "throws" | "refuses", client = "", server = "") {
  const files = {
    "proto/game.proto": PROTO,
    "server/main.lua": server,
    "client/main.lua": `function OnJoin(room) print("in", room) end
      function OnDisconnect(reason) print("out", reason) end
      ${client}`,
  };
  const game = createGame(toBytes(files));
  const [output, rooms] = [recorder(), recorder()];
  const service = { signIn };
  const stage = new Stage(game, {
    output: rooms,
    authenticate() {
      if (service.signIn === "fails") throw new StoreError("transient", "the database is down");
      if (service.signIn === "throws") throw new Error("the token is malformed");
      return service.signIn === "works" ? { uid: 7 } : { refused: "no" };
    },
  });
  const { scheduler } = stage.time;
  const random = () => 1;
  new ClientScript({
    runtime: nodeRuntime("client"),
    snapshot: new Snapshot(playerFiles(game), game.protocol, "client"),
    settings: clientSettings(game.settings),
    dialOptions: {
      context: new LinkContext(scheduler, byteTools),
      dial: stage.dial,
      random,
      connectTimeout: 10,
    },
    rejoinSeconds: Infinity,
    awaitsServer: true,
    hello: { room: "", token: "", follows: "" },
    isHeadless: true,
    loadPrediction,
    scheduler,
    output,
    random,
    onHalt: () => undefined,
  }).start("main");
  /** Lets 20 s pass, and then 20 s in which sign-ins work. */
  async function recover(): Promise<string[]> {
    await stage.advance(20);
    service.signIn = "works";
    await stage.advance(20);
    return output.printed;
  }
  return { stage, service, rooms, recover };
}

describe("a client that waits for its server", () => {
  it("joins once sign-ins work again, and tells its script of the first failure only", async () => {
    expect(await start("fails").recover()).toEqual(["out\tthe server cannot reach its database", "in\tmain"]);
  });

  it("follows a move that has come during the outage", async () => {
    const server = `function OnPlayerJoin(uid)
      if DS.Room == "main" then Timer.After(2, function() DS.Players:Move(uid, "next") end) end
    end`;
    const { stage, service, recover } = start("works", "", server);
    await stage.advance(1);
    service.signIn = "fails";
    expect((await recover()).slice(-2)).toEqual(["out\tthe server cannot reach its database", "in\tnext"]);
  });

  it("stays out after a refusal that is meant to last", async () => {
    expect(await start("refuses").recover()).toEqual(["out\tsign-in was refused: no"]);
  });

  it("stays out if the game's own sign-in throws, as a library does for a bad token", async () => {
    expect(await start("throws").recover()).toEqual(["out\tsign-in has failed"]);
  });

  it("does not keep opening a room whose script is broken", async () => {
    const server = `if DS.Room == "a" then print("starting") error("broken") end`;
    const { recover, rooms } = start("works", `Client:Join({ Room = "a" })`, server);
    expect([await recover(), rooms.printed]).toEqual([["out\tthe room could not start"], ["starting"]]);
  });

  it("leaves a join with a callback to its script", async () => {
    const client = `Client:Join({}, function(_, reason) print(reason) end)`;
    expect(await start("fails", client).recover()).toEqual(["the server cannot reach its database"]);
  });
});
