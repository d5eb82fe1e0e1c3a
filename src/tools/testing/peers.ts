import { readFileSync } from "node:fs";
import { BOOT_SECONDS, type Script } from "../../script/script.js";
import { builtFile } from "../../vm/node.js";
import { LIBRARY_NAME } from "../../vm/wasmoon/traceback.js";
import { pushValue, readValue } from "../../vm/values.js";
import type { HostFunction } from "../../vm/vm.js";

let library: Uint8Array | undefined;

/** A script, with what lua/testing/stage adds to it. */
export class Peer {
  /** The registry's key of the functions that its entry returned. */
  private readonly functions: number;

  constructor(
    readonly script: Script,
    readonly address: number,
    readonly label: string,
    entry: "test" | "room" | "client",
    port: Record<string, HostFunction>,
  ) {
    const { vm } = script;
    script.withStartBudget(() => {
      vm.load((library ??= readFileSync(builtFile("testing.lua"))), LIBRARY_NAME);
      vm.pushText("tidewire.testing.stage");
      vm.call(1, 1);
      vm.api.lua_getfield(vm.L, -1, vm.cString(entry));
      vm.pushFunctions(port);
      vm.call(1, 1);
    }, BOOT_SECONDS);
    this.functions = vm.retain();
    vm.api.lua_settop(vm.L, -2);
  }

  /** Calls one of its entry's functions with plain values. A script that has ended does nothing. */
  call(name: string, ...args: unknown[]): unknown {
    const { script } = this;
    const { vm } = script;
    if (!script.isRunning) return undefined;
    const top = vm.api.lua_gettop(vm.L);
    vm.pushRetained(this.functions);
    vm.api.lua_getfield(vm.L, -1, vm.cString(name));
    for (const arg of args) pushValue(vm, arg);
    // Searching or copying a large state is the test's doing, and must not pass for a game that runs away.
    const result = script.withStartBudget(() => script.enter(args.length, 1))
      ? readValue(vm, top + 2)
      : undefined;
    if (script.isRunning) vm.api.lua_settop(vm.L, top);
    return result;
  }
}

/** The Lua states of one test, and the post between them. lua/testing/stage/peer.lua is the other side. */
export class Peers {
  readonly all: Peer[] = [];

  constructor(private readonly hostNames: string[]) {}

  /** Call it before the script loads. The first must be the test's own. */
  add(
    script: Script,
    label: string,
    entry: "test" | "room" | "client",
    more: Record<string, HostFunction> = {},
  ): Peer {
    const address = this.all.length;
    const peer = new Peer(script, address, label, entry, { ...this.port(script, address), ...more });
    this.all.push(peer);
    return peer;
  }

  private port(script: Script, address: number): Record<string, HostFunction> {
    const { vm } = script;
    const { api } = vm;
    const addressee = (): Peer => this.all[vm.numberAt(1)!];
    return {
      address: () => script.returnValues(address),
      post: () => (addressee().call("receive", vm.bytesAt(2)), 0),
      whyGone() {
        const other = addressee();
        return script.returnValues(other.script.isRunning ? undefined : `${other.label} has ended`);
      },
      hostNames: () => script.returnValues(this.hostNames),
      // Scripts may load no bytecode and have little of `debug`. These two never reach them.
      loadDump() {
        const code = api.lua_tolstring(vm.L, 1, vm.outParameter);
        api.luaL_loadbufferx(vm.L, code, vm.outValue(), vm.cString("=test"), vm.cString("b"));
        return 1;
      },
      openDebug: () => api.luaopen_debug(vm.L),
    };
  }
}
