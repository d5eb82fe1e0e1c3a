import { type Adapter, type Codec, createCodec } from "../core/codec/codec.js";
import { Fault } from "../core/codec/fault.js";
import { ByteReader } from "../core/js/byte-reader.js";
import { byteTools } from "../core/js/bytes.js";
import type { Log } from "../core/log.js";
import type { MessagingSettings } from "../core/settings.js";
import type { Halt, Vm } from "../vm/vm.js";
import { stackSink } from "./stack-sink.js";
import { stackSource } from "./stack-source.js";

export type Adapt = (adapter: Adapter<number, Uint8Array>) => Adapter<number, Uint8Array>;

const sharedReader = new ByteReader();

/**
 * The codec over a VM's stack. `encode` is for host functions, and drops what is above the message.
 * `decode` leaves the message on top, for the caller to pop.
 */
export function stackCodec(
  vm: Vm,
  onHalt: (halt: Halt) => void,
  unknownKeys: MessagingSettings["unknownKeys"],
  log: Log,
  adapt: Adapt = (adapter) => adapter,
  reader = sharedReader,
): Codec<number, Uint8Array> {
  const sink = stackSink(vm, reader);
  const codec = createCodec(adapt({ tools: byteTools, source: stackSource(vm), sink }), unknownKeys, log);
  let fault: Fault | undefined;
  let isDecoding = false;
  /** Making a table can run a finalizer, and that can assign an entity's state, which is decoded too. */
  let forFinalizers: Codec<number, Uint8Array> | undefined;

  return {
    ...codec,
    // Decoding uses no protected call, which would add a tenth to a small request's time. Lua can only fail here for lack
    // of memory, and that halts the script anyway.
    decode(type, bytes, limits, copiesDefaults) {
      if (isDecoding) {
        forFinalizers ??= stackCodec(vm, onHalt, unknownKeys, log, adapt, new ByteReader());
        const message = forFinalizers.decode(type, bytes, limits, copiesDefaults);
        fault = forFinalizers.decodeFault();
        return message;
      }
      const { api, guard, L } = vm;
      isDecoding = true;
      try {
        guard.enter(L);
        const below = sink.reset();
        const message = codec.decode(type, bytes, limits, copiesDefaults);
        api.lua_settop(L, message ?? below);
        guard.leave();
        fault = undefined;
        return message;
      } catch (thrown) {
        fault = new Fault("too-large", "the script has been halted");
        onHalt(guard.haltFor(thrown));
        return undefined;
      } finally {
        isDecoding = false;
      }
    },
    decodeFault: () => fault ?? codec.decodeFault(),
  };
}
