import { readFileSync } from "node:fs";
import type { Fault } from "../../../../src/core/codec/fault.js";
import { Protocol } from "../../../../src/core/codec/protocol.js";
import { stackCodec } from "../../../../src/script/stack-codec.js";
import { LuaType } from "../../../../src/vm/wasmoon/lua-api.js";
import { luaModule } from "../../../../src/vm/node.js";
import { Vm } from "../../../../src/vm/vm.js";
import { schema } from "../protos.js";
import type { Host } from "./host.js";
import { luaHost } from "./lua-host.js";

const VALUE = 6;

export function stackHost(vm = new Vm(luaModule())): Host {
  const protocol = new Protocol(schema);
  const warnings: string[] = [];
  const onHalt = (halt: Error) => {
    throw halt;
  };
  const codecs = {
    error: stackCodec(vm, onHalt, "error", () => {}),
    warn: stackCodec(vm, onHalt, "warn", (_level, text) => warnings.push(text)),
  };

  function readSettings() {
    const index = vm.numberAt(1);
    return {
      type: index === undefined ? undefined : protocol.messageType(index),
      codec: codecs[vm.textAt(2) as keyof typeof codecs],
      limits: { bytes: vm.numberAt(3)!, nested: vm.numberAt(4)!, depth: vm.numberAt(5)! },
    };
  }

  function returnFault(fault: Fault, name = "raw"): number {
    vm.api.lua_settop(vm.L, 0);
    vm.api.lua_pushnil(vm.L);
    vm.pushText(`${fault.kind} ${fault.describe(name)}`);
    return 2;
  }

  vm.load(readFileSync(new URL("harness.lua", import.meta.url)), "=harness");
  vm.call(0, 1);
  const harness = vm.retain();
  vm.pushFunctions({
    encode() {
      const { type, codec, limits } = readSettings();
      const bytes = codec.encode(
        type,
        vm.api.lua_type(vm.L, VALUE) > LuaType.Nil ? VALUE : undefined,
        limits,
      );
      if (bytes === undefined) return returnFault(codec.encodeFault(), type?.name);
      vm.pushBytes(bytes);
      return 1;
    },
    decode() {
      const { type, codec, limits } = readSettings();
      const message = codec.decode(type, vm.bytesAt(VALUE).slice(), limits);
      if (vm.api.lua_gettop(vm.L) !== (message === undefined ? VALUE : VALUE + 1)) {
        throw new Error("decoding left the stack out of balance");
      }
      return message === undefined ? returnFault(codec.decodeFault(), type?.name) : 1;
    },
    warnings: () => (vm.pushText(warnings.splice(0).join("\n")), 1),
  });
  const host = vm.retain();

  return luaHost(
    async (code) => {
      vm.pushRetained(harness);
      vm.pushText(code);
      vm.pushRetained(host);
      vm.call(2, 1);
      const line = vm.textAt(-1);
      vm.api.lua_settop(vm.L, -2);
      return line;
    },
    () => {},
  );
}
