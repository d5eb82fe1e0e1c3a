import { InputError } from "../../core/js/input-error.js";
import type { Game } from "../../game/game.js";
import type { Host } from "../../api/host/index.js";
import { Outline } from "../../api/host/outline.js";
import { exposeHost } from "../../script/host/bridge.js";
import { nodeRuntime } from "../../script/node-runtime.js";
import { RoomScript } from "./room-script.js";
import type { Output } from "../../script/script.js";
import { Snapshot } from "../../script/snapshot.js";
import type { CreateLogic } from "./logic.js";
import { lobbyPort } from "./lua-lobby.js";
import { startBudgetOf } from "./start-budget.js";
import { worldPort } from "../../services/world/lua-port.js";

const snapshots = new WeakMap<Game, Snapshot>();

function snapshotOf(game: Game): Snapshot {
  const snapshot = snapshots.get(game) ?? new Snapshot(game.files, game.protocol, "server");
  snapshots.set(game, snapshot);
  return snapshot;
}

class LuaRoom extends RoomScript {
  override start(done: (hasFailed: boolean) => void): void {
    const { snapshot, settings, identity } = this.room;
    startBudgetOf(snapshot, settings.guards).start(identity.Room, this.script.vm.guard, () =>
      super.start(done),
    );
  }

  prepareReload(game: Game): string | undefined {
    return this.script.prepareReload(snapshotOf(game));
  }

  finishReload(takesEdit: boolean): void {
    const { script, room } = this;
    startBudgetOf(script.snapshot, room.settings.guards).reload(script.vm.guard, () => {
      if (takesEdit) script.call("rereadStates");
      script.finishReload(takesEdit);
    });
  }
}

/** Throws unless each of these kinds of room has its script. */
export function checkEntries(game: Game, kinds = Object.keys(game.settings.rooms)): void {
  for (const kind of kinds) {
    const { entry } = game.settings.rooms[kind];
    if (snapshotOf(game).modules.find(entry) !== undefined) continue;
    const advice =
      entry === "main" ? "Name the game's folder" : `Correct "rooms.${kind}.entry" in tidewire.json`;
    throw new InputError(`There is no server/${entry}.lua here. ${advice}, or create that file.`);
  }
}

/** Rooms that each run their kind's script in a VM of their own. */
export function luaLogic(output: Output, random: () => number, serverHost?: Host): CreateLogic {
  const outline = serverHost && new Outline(serverHost);
  return (host) => {
    const { game, kind, crash, log, world } = host;
    const snapshot = snapshotOf(game);
    checkEntries(game, [kind]);
    const room = new LuaRoom({
      ...host,
      entry: game.settings.rooms[kind].entry,
      identity: { Room: host.name, Kind: kind, Epoch: host.epoch },
      lobbyPort: (script) => lobbyPort(script, host),
      mostRunning: game.settings.limits.runningHandlers,
      runtime: nodeRuntime("room"),
      snapshot,
      output: { ...output, log },
      random,
      onHalt: (halt) => crash(halt.message, halt.summary),
    });
    room.script.provide("connectWorld", worldPort(room.script, world));
    if (outline !== undefined) exposeHost(room.script, outline, output.log);
    return room;
  };
}
