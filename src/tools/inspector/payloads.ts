import { createCodec } from "../../core/codec/codec.js";
import type { MessageLimits } from "../../core/codec/fault.js";
import type { Route } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { objectAdapter } from "../../core/js/object-adapter.js";
import { describeFault } from "../../core/rpc/calls.js";
import { INT32_MAX, MOST_DEPTH } from "../../core/settings.js";
import type { Body, Part } from "./api.js";
import { parseMessage } from "./parse-message.js";
import { formatMessage } from "./format-message.js";
import type { Payload } from "./traffic.js";

/** A few bytes can stand for a sub-message, which costs far more as an object. */
const DECODE_LIMITS: MessageLimits = { bytes: INT32_MAX, nested: 100_000, depth: MOST_DEPTH };

const codec = createCodec(objectAdapter, "error", () => undefined);

export function summarize({ id, bytes, protocol }: Payload): Body {
  return { name: protocol.route(id)?.constant ?? `Unknown id ${id}`, size: bytes?.length ?? 0 };
}

/** For a message that cannot be decoded, the text is the reason and the message's bytes. */
export function decode(payload: Payload, most: number, layout: "line" | "lines"): Part {
  const { id, bytes, protocol } = payload;
  if (bytes === undefined)
    return { ...summarize(payload), text: "Not read: it is larger than limits.upBytes", isWhole: false };
  const route = protocol.route(id);
  const value = route && codec.decode(route.type, bytes, DECODE_LIMITS);
  if (value !== undefined)
    return { ...summarize(payload), ...formatMessage(route!.type, value, most, layout) };
  const why = route === undefined ? "the protocol has no such id" : describeFault(route, codec.decodeFault());
  const text = `Not decoded: ${why}\n${formatMessage(undefined, bytes, most, layout).text}`;
  return { ...summarize(payload), text, isWhole: false };
}

export function encode(route: Route, text: string, limits: MessageLimits): Uint8Array {
  const bytes = codec.encode(route.type, parseMessage(route.type, text), limits);
  if (bytes === undefined) throw new InputError(describeFault(route, codec.encodeFault()));
  return bytes;
}
