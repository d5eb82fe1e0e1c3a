import { InputError } from "../core/js/input-error.js";
import { createDsPort } from "../core/port.js";
import { TOO_MANY_HANDLERS } from "../core/rpc/calls.js";
import { DsManager } from "../core/rpc/ds-manager.js";
import { readValue } from "../vm/values.js";
import type { HostFunction } from "../vm/vm.js";
import { Script, type ScriptOptions } from "./script.js";

export interface RoomScriptOptions extends ScriptOptions {
  name: string;
  /** `limits.runningHandlers`. */
  mostRunning: number;
  kick: (uid: number, reason: string) => boolean;
  close: (reason: string) => void;
}

/** A room's logic in Lua. */
export class RoomScript {
  readonly manager: DsManager<number, Uint8Array>;
  readonly script: Script;

  constructor(options: RoomScriptOptions) {
    this.script = new Script(options);
    this.manager = new DsManager(this.script.environment);
    this.script.boot("tidewire.hosted.room", this.port(options));
  }

  start(done: () => void): void {
    const problem = this.script.load("main");
    if (problem !== undefined) {
      this.script.dispose();
      throw new InputError(problem);
    }
    this.script.patiently(() => this.script.callGame("OnStart", [{}], done));
  }

  tick(seconds: number): void {
    this.script.update(seconds);
  }

  join(uid: number, account: unknown, done: () => void): void {
    this.script.call("addPlayer", uid, account);
    this.script.callGame("OnPlayerJoin", [uid], done);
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
    this.script.callGame("OnStop", [reason], done);
  }

  dispose(): void {
    this.script.dispose();
  }

  private port({ name, kick, close, mostRunning }: RoomScriptOptions): Record<string, HostFunction> {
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
      name: () => script.returnValue(name),
      players: () => script.returnValue(manager.uids()),
      kick: () => script.returnValue(kick(vm.numberAt(1)!, vm.textAt(2))),
    };
  }
}
