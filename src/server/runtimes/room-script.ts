import { InputError } from "../../core/js/input-error.js";
import { createDsPort } from "../../core/port.js";
import { TOO_MANY_HANDLERS } from "../../core/rpc/calls.js";
import { DsManager } from "../../core/rpc/ds-manager.js";
import { readValue } from "../../vm/values.js";
import type { HostFunction } from "../../vm/vm.js";
import { Script, type ScriptOptions } from "../../script/script.js";

export interface RoomScriptOptions extends ScriptOptions {
  /** The module that the room runs. */
  entry: string;
  identity: { Room: string; Kind: string; Epoch: number };
  /** Serialized values, from the room that created this one and from its last process. */
  options: Uint8Array | undefined;
  saved: () => Uint8Array | undefined;
  /** The other side of lua/runtime/lobby.lua. */
  lobbyPort: (script: Script) => Record<string, HostFunction>;
  /** `limits.runningHandlers`. */
  mostRunning: number;
  kick: (uid: number, reason: string) => boolean;
  close: (reason: string) => void;
}

/** A room's logic in Lua. */
export class RoomScript {
  readonly manager: DsManager<number, Uint8Array>;
  readonly script: Script;

  constructor(protected readonly room: RoomScriptOptions) {
    this.script = new Script(room);
    this.manager = new DsManager(this.script.environment);
    this.script.boot({ ...this.port(room), ...room.lobbyPort(this.script) });
  }

  start(done: (hasFailed: boolean) => void): void {
    const problem = this.script.load(this.room.entry);
    if (problem !== undefined) {
      this.script.dispose();
      throw new InputError(problem);
    }
    this.script.withStartBudget(() =>
      this.script.callReporting("start", [this.room.options, this.room.saved()], done),
    );
  }

  tick(seconds: number): void {
    this.script.update(seconds);
  }

  needsTicks(): boolean {
    return this.script.hasUpdate();
  }

  join(uid: number, account: unknown, done: () => void): void {
    this.script.callReporting("addPlayer", [uid, account], done);
  }

  away(uid: number): void {
    this.script.call("setAway", uid, true);
  }

  back(uid: number): void {
    this.script.call("setAway", uid, false);
  }

  leave(uid: number, reason: string, done: () => void): void {
    this.script.callGame("OnPlayerLeave", [uid, reason], () => {
      // The account may be back already, if this took too long to wait for.
      if (!this.manager.has(uid)) this.script.call("removePlayer", uid);
      done();
    });
  }

  stop(reason: string, done: () => void): void {
    this.script.callReporting("stop", [reason], done);
  }

  saved(): Uint8Array | undefined {
    const { script } = this;
    return script.withStartBudget(() =>
      script.ask("serializeResultOfStop", [], () =>
        script.vm.booleanAt(-1) ? script.vm.bytesAt(-1).slice() : undefined,
      ),
    );
  }

  dispose(): void {
    this.script.dispose();
  }

  private port({ identity, kick, close, mostRunning }: RoomScriptOptions): Record<string, HostFunction> {
    const { script, manager } = this;
    const vm = script.vm;
    const port = createDsPort(script.environment.protocol, manager, {
      onRequest(id, uid, replyId, ticket, message) {
        script.push("handleRequest");
        vm.pushInteger(id);
        vm.pushInteger(uid);
        vm.pushInteger(replyId);
        vm.api.lua_pushnumber(vm.L, ticket);
        if (!script.startWithMessage(4, message)) return;
        script.push("adoptRequest");
        vm.api.lua_rotate(vm.L, -3, 1);
        for (const number of [uid, replyId, ticket]) vm.pushInteger(number);
        script.enter(5);
      },
    });
    return {
      register: () =>
        script.returnValue(
          port.register(vm.numberAt(1)!, vm.textAt(2), vm.booleanAt(3), vm.numberAt(4), vm.numberAt(5)),
        ),
      unregister: () => (port.unregister(vm.numberAt(1)!), 0),
      reply: () =>
        script.returnOutcome(
          port.reply(
            vm.numberAt(1),
            vm.numberAt(2),
            vm.numberAt(3)!,
            vm.numberAt(4),
            vm.numberAt(5) ?? (script.messageAt(5) === undefined ? undefined : NaN),
            script.messageAt(6),
          ),
        ),
      fail: () => (port.fail(vm.numberAt(1)!, vm.numberAt(2)!, vm.numberAt(3)!), 0),
      send: () =>
        script.returnOutcome(port.send(vm.numberAt(1), vm.numberAt(2), script.messageAt(3), vm.booleanAt(4))),
      broadcast: () =>
        script.returnOutcome(port.broadcast(vm.numberAt(1), script.messageAt(2), vm.booleanAt(3))),
      multicast: () =>
        script.returnOutcome(
          port.multicast(readValue(vm, 1) as number[], vm.numberAt(2), script.messageAt(3), vm.booleanAt(4)),
        ),
      reportRunning: () => (vm.numberAt(2)! > mostRunning && kick(vm.numberAt(1)!, TOO_MANY_HANDLERS), 0),
      close: () => (close(vm.textAt(1)), 0),
      identity: () => script.returnValue(identity),
      players: () => script.returnValue(manager.uids()),
      kick: () => script.returnValue(kick(vm.numberAt(1)!, vm.textAt(2))),
    };
  }
}
