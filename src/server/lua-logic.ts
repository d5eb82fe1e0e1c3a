import { InputError } from "../core/js/input-error.js";
import type { Game } from "../game/game.js";
import type { Host } from "../host/index.js";
import { Outline } from "../host/outline.js";
import { exposeHost } from "../script/host/bridge.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { RoomScript, type RoomScriptOptions } from "../script/room-script.js";
import type { Output } from "../script/script.js";
import { Snapshot } from "../script/snapshot.js";
import type { CreateLogic } from "./logic.js";
import { patienceWith } from "./patience.js";
import { worldPort } from "./world/lua-port.js";

const snapshots = new WeakMap<Game, Snapshot>();

function snapshotOf(game: Game): Snapshot {
  const snapshot = snapshots.get(game) ?? new Snapshot(game.files, game.protocol, "server");
  snapshots.set(game, snapshot);
  return snapshot;
}

class LuaRoom extends RoomScript {
  constructor(private readonly room: RoomScriptOptions) {
    super(room);
  }

  override start(done: () => void): void {
    const { snapshot, settings, name } = this.room;
    patienceWith(snapshot, settings.guards).start(name, this.script.vm.guard, () => super.start(done));
  }

  prepareReload(game: Game): string | undefined {
    return this.script.prepareReload(snapshotOf(game));
  }

  finishReload(takesEdit: boolean): void {
    const { script, room } = this;
    patienceWith(script.snapshot, room.settings.guards).reload(script.vm.guard, () => {
      if (takesEdit) script.call("rereadStates");
      script.finishReload(takesEdit);
    });
  }
}

/** Rooms that each run the game's `server/main.lua` in a VM of their own. */
export function luaLogic(output: Output, random: () => number, serverHost?: Host): CreateLogic {
  const outline = serverHost && new Outline(serverHost);
  return ({ game, crash, log, world, ...host }) => {
    const snapshot = snapshotOf(game);
    if (snapshot.modules.find("main") === undefined) {
      throw new InputError("There is no server/main.lua here. Name the game's folder, or create that file.");
    }
    const room = new LuaRoom({
      ...host,
      mostRunning: game.settings.limits.runningHandlers,
      runtime: nodeRuntime(),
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
