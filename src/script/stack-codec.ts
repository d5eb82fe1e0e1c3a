import { type Codec, createCodec } from "../core/codec/codec.js";
import { Fault, type MessageLimits } from "../core/codec/fault.js";
import type { MessageType } from "../core/codec/protocol.js";
import { byteTools } from "../core/js/bytes.js";
import type { Log } from "../core/log.js";
import type { MessagingSettings } from "../core/settings.js";
import type { Vm } from "../vm/vm.js";
import { stackSink } from "./stack-sink.js";
import { stackSource } from "./stack-source.js";

const NO_BYTES = new Uint8Array(0);

/**
 * The codec over a VM's stack. `encode` is for host functions, and drops what is above the message.
 * `decode` leaves the message on top, for the caller to pop.
 */
export function stackCodec(
  vm: Vm,
  enter: (args: number, results: number) => boolean,
  unknownKeys: MessagingSettings["unknownKeys"],
  log: Log,
): Codec<number, Uint8Array> {
  const sink = stackSink(vm);
  const codec = createCodec({ tools: byteTools, source: stackSource(vm), sink }, unknownKeys, log);
  let type: MessageType | undefined;
  let bytes: Uint8Array = NO_BYTES;
  let limits: MessageLimits;
  let fault: Fault | undefined;

  // Making a table can fail for lack of memory, and Lua can report that only inside a protected call.
  vm.pushFunction(() => {
    sink.reset();
    const message = codec.decode(type, bytes, limits);
    if (message === undefined) fault = codec.decodeFault();
    vm.api.lua_settop(vm.L, 1);
    return 1;
  });
  const protectedDecode = vm.retain();

  return {
    ...codec,
    decode(messageType, messageBytes, messageLimits) {
      type = messageType;
      bytes = messageBytes;
      limits = messageLimits;
      fault = undefined;
      vm.pushRetained(protectedDecode);
      if (!enter(0, 1)) {
        fault = new Fault("too-large", "Lua has no memory left for it");
        return undefined;
      }
      if (fault === undefined) return vm.api.lua_gettop(vm.L);
      vm.api.lua_settop(vm.L, -2);
      return undefined;
    },
    decodeFault: () => fault!,
  };
}
