import { readFileSync } from "node:fs";
import { BOOT_SECONDS, type Script } from "../../script/script.js";
import { builtFile } from "../../vm/node.js";
import { LIBRARY_NAME } from "../../vm/wasmoon/traceback.js";
import { pushValue, readValue } from "../../vm/values.js";
import type { HostFunction } from "../../vm/vm.js";

let library: Uint8Array | undefined;

/**
 * One Lua state of a test: a script into which lua/testing/stage has been loaded, so that the other states can
 * call it.
 */
export class RpcEndpoint {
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
    // The test may search or copy a large state, and the guard must not mistake that for an endless loop in the game.
    const result = script.withStartBudget(() => script.enter(args.length, 1))
      ? readValue(vm, top + 2)
      : undefined;
    if (script.isRunning) vm.api.lua_settop(vm.L, top);
    return result;
  }
}

/** The Lua states of one test, and the messages between them. lua/testing/stage/rpc.lua is the other side. */
export class RpcEndpoints {
  readonly all: RpcEndpoint[] = [];

  constructor(private readonly hostNames: string[]) {}

  /** Call it before the script loads. The first must be the test's own. */
  add(
    script: Script,
    label: string,
    entry: "test" | "room" | "client",
    more: Record<string, HostFunction> = {},
  ): RpcEndpoint {
    const address = this.all.length;
    const endpoint = new RpcEndpoint(script, address, label, entry, {
      ...this.port(script, address),
      ...more,
    });
    this.all.push(endpoint);
    return endpoint;
  }

  private port(script: Script, address: number): Record<string, HostFunction> {
    const { vm } = script;
    const { api } = vm;
    const target = (): RpcEndpoint => this.all[vm.numberAt(1)!];
    return {
      address: () => script.returnValues(address),
      send: () => (target().call("receive", vm.bytesAt(2)), 0),
      endReason() {
        const other = target();
        return script.returnValues(other.script.isRunning ? undefined : `${other.label} has ended`);
      },
      hostNames: () => script.returnValues(this.hostNames),
      // A game's scripts may not load bytecode or use all of `debug`. Only the test library gets these two functions.
      loadDump() {
        const code = api.lua_tolstring(vm.L, 1, vm.outParameter);
        api.luaL_loadbufferx(vm.L, code, vm.outValue(), vm.cString("=test"), vm.cString("b"));
        return 1;
      },
      openDebug: () => api.luaopen_debug(vm.L),
    };
  }
}
