import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { OnEnded } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import type { Game } from "../../game/game.js";
import { exposeHost } from "../../script/host/bridge.js";
import type { HostReceiver } from "../../script/host/events.js";
import { nodeRuntime } from "../../script/node-runtime.js";
import { type Output, Script, TOO_MANY_TIMERS } from "../../script/script.js";
import { Snapshot } from "../../script/snapshot.js";
import * as commonServices from "../../services/portable/common.js";
import * as roomServices from "../../services/room.js";
import type { Offence } from "../../vm/interrupter.js";
import { noteDroppedVm } from "../../vm/release-memory.js";
import type { CreateRuntime, RoomContext } from "../room/context.js";
import { budgetsOf } from "./budgets.js";
import { LuaManager } from "./manager.js";
import { logOverruns } from "./overruns.js";
import type { RoomRuntime } from "./runtime.js";

export interface LuaRuntimeOptions {
  output: Output;
  /** What `server/host.ts` exposes. */
  host?: ResolvedHost;
  unixTime?: () => number;
}

/** A room closes when this many of its callbacks have been interrupted within the time. */
const MOST_INTERRUPTIONS = 5;
const INTERRUPTION_WINDOW_MS = 60_000;

/** The events that a client causes by joining. */
const JOINS_AND_LEAVES = new Set(["onPlayerJoin", "onPlayerLeave", "onPlayerDropped"]);

/** These calls of the world rewind it, by how long ago a moment is now. */
const REWINDING_CALLS = new Set(["firstHit", "pastPositionOf"]);

function isInside(service: string, key: string): boolean {
  return service === "tables" || (service === "world" && !REWINDING_CALLS.has(key));
}

const snapshots = new WeakMap<Game, Snapshot>();

function snapshotOf(game: Game): Snapshot {
  if (!snapshots.has(game))
    snapshots.set(
      game,
      new Snapshot(new Map([...game.files, ...(game.tables ?? [])]), game.protocol, "server"),
    );
  return snapshots.get(game)!;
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
export function luaRuntime(options: LuaRuntimeOptions): CreateRuntime {
  return (room) => new LuaRuntime(room, options);
}

class LuaRuntime implements RoomRuntime {
  readonly script: Script;
  readonly manager: RoomRuntime["manager"];
  readonly codec: RoomRuntime["codec"];
  host: HostReceiver | undefined;
  private interruptedAt: number[] = [];
  /** The guard has given up on the script, and the room is closing. */
  private hasGivenUp = false;

  constructor(
    private readonly room: RoomContext,
    private readonly options: LuaRuntimeOptions,
  ) {
    const { game, observer, boundary } = room;
    const { unixTime } = options;
    checkEntries(game, [room.lease.kind]);
    this.script = new Script({
      runtime: nodeRuntime("room"),
      snapshot: snapshotOf(game),
      settings: room.settings,
      scheduler: room.scheduler,
      output: {
        print: (bytes) => (boundary?.notePrint(bytes), options.output.print(bytes, room.lease.name)),
        printError: (bytes) => options.output.printError(bytes, room.lease.name),
        log: room.log,
        countError: (report, uid) => room.server.countError(room.lease.name, report, uid),
      },
      random: room.seed,
      unixTime: boundary === undefined ? unixTime : () => boundary.unixTime(unixTime ?? Date.now),
      readClock: boundary?.readClock,
      isInside,
      afterRun: room.wakeForUpdate,
      measure: observer.onRun && room.measure,
      onCall: observer.onCall,
      onResult: (handle, values) => room.receive({ type: "result", handle, values }),
      budgetOf: (callback) => this.budgets().of(callback),
      onInterrupted: (offence, report) => this.onInterrupted(offence, report),
      onHalt: (halt) => room.crash(halt.message, halt.summary),
    });
    // To all but the script, a message on Lua's stack is as opaque as any other value.
    this.manager = new LuaManager(this.script, room) as RoomRuntime["manager"];
    this.codec = this.script.environment.codec as RoomRuntime["codec"];
  }

  load(start: () => void): void {
    const { script, room, options } = this;
    script.boot((name) => {
      if (name in commonServices) return commonServices[name as keyof typeof commonServices](script);
      const service = roomServices[name as keyof typeof roomServices];
      return room.boundary?.implement(name, service) ?? service.implement(room);
    });
    const { host, call } = room.boundary?.openHost(options.host) ?? { host: options.host };
    if (host !== undefined)
      this.host = exposeHost(script, host, options.output.log, {
        send: (event) => room.receive(event),
        call,
      });
    logOverruns(room, script);
    room.observer.onRuntime?.();
    script.vm.guard.allow(this.budgets().ofStart(room.lease.name), () => {
      const problem = script.load(room.game.settings.rooms[room.lease.kind].entry);
      if (problem !== undefined) throw new InputError(problem);
      start();
    });
  }

  emit(name: string, ...args: unknown[]): void {
    this.runEvent(name, args, () => this.script.emit(name, ...args));
  }

  emitAwaited(name: string, onEnded: OnEnded, ...args: unknown[]): void {
    this.runEvent(name, args, () => this.script.emitAwaited(name, onEnded, ...args));
  }

  cancel(onEnded: OnEnded): boolean {
    this.script.cancel(onEnded);
    return true;
  }

  update(seconds: number): void {
    if (!this.hasGivenUp) this.script.update(seconds);
  }

  hasUpdate(): boolean {
    return this.script.hasUpdate();
  }

  prepareReload(game: Game): string | undefined {
    return this.script.prepareReload(snapshotOf(game));
  }

  finishReload(takesEdit: boolean): void {
    const { script, room } = this;
    script.vm.guard.allow(this.budgets().of("reload"), () => {
      if (takesEdit) for (const hook of room.hooks.onReload) hook();
      script.finishReload(takesEdit);
    });
  }

  dispose(): void {
    this.script.dispose();
    noteDroppedVm(this.script.vm.memory().length);
  }

  private runEvent(name: string, [uid]: unknown[], body: () => void): void {
    if (JOINS_AND_LEAVES.has(name)) this.script.pendingWork.runJoinOrLeave(uid as number, body);
    else body();
  }

  private budgets(): ReturnType<typeof budgetsOf> {
    const { settings, scheduler } = this.room;
    return budgetsOf(this.script.snapshot, settings.guards, scheduler.now);
  }

  private onInterrupted({ summary }: Offence, report: string): void {
    const { room } = this;
    const now = room.scheduler.now();
    const isOutOfTimers = summary === TOO_MANY_TIMERS;
    // Until the room has closed, each of its thousands of timers may be interrupted in the same way.
    if (isOutOfTimers && this.hasGivenUp) return;
    room.noteInterruption(report);
    this.interruptedAt = [...this.interruptedAt.filter((at) => now - at < INTERRUPTION_WINDOW_MS), now];
    if (this.hasGivenUp || (!isOutOfTimers && this.interruptedAt.length < MOST_INTERRUPTIONS)) return;
    this.hasGivenUp = true;
    room.closeAsFailed(`its script ${summary}${isOutOfTimers ? "" : ` ${MOST_INTERRUPTIONS} times`}`);
  }
}
