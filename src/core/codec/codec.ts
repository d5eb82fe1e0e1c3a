import type { Log } from "../log.js";
import { INT32_MAX, type MessagingSettings } from "../settings.js";
import type { ByteTools, ValueSink, ValueSource } from "./adapter.js";
import { DecodeBudget } from "./budget.js";
import { createDecoder, type Decoder } from "./decode.js";
import { createEncoder } from "./encode.js";
import type { Fault, MessageLimits } from "./fault.js";
import type { MessageType } from "./protocol.js";

/**
 * Turns one host's values into protobuf and back. Without a type, a message is raw bytes.
 * @noSelf
 */
export interface Codec<Value, Bytes> {
  readonly tools: ByteTools<Bytes>;
  encode: (
    type: MessageType | undefined,
    value: Value | undefined,
    limits: MessageLimits,
  ) => Bytes | undefined;
  /** Why the last `encode` returned nothing. */
  encodeFault: () => Fault;
  /** A message inherits the declared defaults of its absent fields. With `copiesDefaults` they become its own fields. */
  decode: Decoder<Value, Bytes>["decode"];
  /** Why the last `decode` returned nothing. */
  decodeFault: () => Fault;
  /** The work of the last message that was decoded, beyond reading its bytes, in the units of `DecodeBudget`. */
  decodeWork: () => number;
}

export interface Adapter<Value, Bytes> {
  readonly tools: ByteTools<Bytes>;
  readonly source: ValueSource<Value, Bytes>;
  readonly sink: ValueSink<Value, Bytes>;
}

export const NO_LIMITS: MessageLimits = { bytes: INT32_MAX, nested: INT32_MAX, depth: INT32_MAX };

export function createCodec<Value, Bytes>(
  { tools, source, sink }: Adapter<Value, Bytes>,
  unknownKeys: MessagingSettings["unknownKeys"],
  log: Log,
): Codec<Value, Bytes> {
  const encoder = createEncoder(
    source,
    tools,
    unknownKeys === "warn" ? (text) => log("warn", text) : undefined,
  );
  // The encoder already finds a missing required field and its path, and this case is rare.
  const decoder = createDecoder(sink, tools, new DecodeBudget(sink, source.identity), (type, message) =>
    encoder.encode(type, message, NO_LIMITS) === undefined ? encoder.fault() : undefined,
  );
  return {
    tools,
    encode: encoder.encode,
    encodeFault: encoder.fault,
    decode: decoder.decode,
    decodeFault: decoder.fault,
    decodeWork: decoder.work,
  };
}
