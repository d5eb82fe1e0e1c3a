import { onTestFinished } from "vitest";
import { toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";
import type { Authenticate } from "../../../api/host/index.js";
import { Client, type ClientOptions } from "../../../client/typed-client.js";
import { memoryDial } from "../../../core/link/memory.js";
import { createGame } from "../../../game/game.js";
import { randomInt31 } from "../../../script/random.js";
import { Rooms } from "../../../server/rooms.js";
import { luaRuntime } from "../../../server/runtimes/lua.js";
import { Stage } from "../../../tools/testing/stage.js";
import { openStore } from "../../store/tests/rig.js";

export const ANN = { name: "Ann", password: "ann's secret" };

export const filesWith = (accounts: unknown) => ({
  "proto/game.proto": PROTO,
  "tidewire.json": JSON.stringify({ accounts, connectTimeout: 60 }),
  "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, ask, reply)
    local text = ask.n == 0 and Json.Encode(DS:GetPlayer(uid).Account or "guest") or DS.Accounts:GetName(ask.n)
    reply(0, MessageEnum.E_ANSWER, { text = text })
  end)`,
});

export function newDevice(text?: string) {
  const device = { text, read: () => device.text, write: (next: string) => void (device.text = next) };
  return device;
}

/** Resolves with the message of a rejection, or else with "ok". */
export function outcomeOf(promise: Promise<unknown>): Promise<string> {
  return promise.then(
    () => "ok",
    (error: Error) => error.message,
  );
}

function clientsOf(rooms: Rooms) {
  return (options: ClientOptions = {}, address = "") => {
    const dial = memoryDial(rooms.scheduler, 0, (socket) => rooms.accept(socket, address));
    return new Client(rooms.game.protocol.schema, rooms.scheduler, dial, { connectTimeout: 60, ...options });
  };
}

/** A server in virtual time. `ask` runs a step, and gives its outcome. */
export function virtualServer(accounts: unknown, authenticate?: Authenticate) {
  const output = recorder();
  const stage = new Stage(createGame(toBytes(filesWith(accounts))), { output, authenticate });
  const connect = clientsOf(stage.rooms);
  const ask = (promise: Promise<unknown>) => stage.settle(outcomeOf(promise));
  async function join(...args: Parameters<typeof connect>) {
    const client = connect(...args);
    await ask(client.joined);
    return client;
  }
  return { stage, output, connect, ask, join };
}

/** A server on a real database, with real hashing. Several of them on one location stand for a cluster. */
export function realServer(location: string, accounts: unknown = true) {
  const [output, store] = [recorder(), openStore(location)];
  const rooms = new Rooms({
    game: createGame(toBytes(filesWith(accounts))),
    scheduler: store.scheduler,
    log: output.log,
    createRuntime: luaRuntime({ output }),
    random: randomInt31,
    isDev: false,
    store,
  });
  onTestFinished(() => new Promise<void>((resolve) => rooms.close("the test has ended", resolve)));
  const connect = clientsOf(rooms);
  return async (...args: Parameters<typeof connect>) => {
    const client = connect(...args);
    await outcomeOf(client.joined);
    return client;
  };
}
