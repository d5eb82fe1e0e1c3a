import type { Codec } from "../codec/codec.js";
import type { Fault, MessageLimits } from "../codec/fault.js";
import type { Route, Routes } from "../codec/protocol.js";
import type { Log } from "../log.js";
import { INT32_MAX, type Limits, type MessagingSettings } from "../settings.js";
import type { Scheduler } from "../time/scheduler.js";
import { NetError } from "./net-error.js";

/** The calls from a client to the DS. A `replyId` of 0 wants no answer. */
export interface ToDs<Bytes> {
  request(id: number, replyId: number, bytes: Bytes): void;
  /** An engine's own RPCs lack these three. */
  sendUnreliable?(id: number, bytes: Bytes): void;
  sendInput?(bytes: Bytes): void;
  /** Whether what is sent unreliably now may be lost while the link stays up. */
  hasDatagrams?(): boolean;
}

/** The three calls from the DS to a client. A reply without a body has id 0. */
export interface ToClient<Bytes> {
  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): void;
  push(id: number, bytes: Bytes, unreliable: boolean): void;
}

/** What a manager gets from its host. */
export interface Environment<Value, Bytes> {
  readonly protocol: Routes;
  readonly codec: Codec<Value, Bytes>;
  readonly scheduler: Scheduler;
  readonly settings: MessagingSettings;
  readonly log: Log;
}

/**
 * How a send went: `SUCCESS`, a `NetError` code, or the text of a mistake in the calling code,
 * which the caller's language raises as an error.
 */
export type Outcome = number | string;

/**
 * The library's own push: a request's reply id and its handler's timeout in milliseconds, as two
 * varints. It keeps the client's backstop from firing under a handler that is allowed longer.
 */
export const EXTEND_TIMEOUT_ID = -1;

/** The library's own message, in both directions: a probe of the clock, and its answer. Links never queue it. */
export const CLOCK_ID = -2;

/** The library's own push: the name of the room that the client is to join, as UTF-8. */
export const MOVE_ID = -9;

/** A smaller message cannot take long to decode. */
export const LARGE_MESSAGE_BYTES = 512;

export const TOO_MANY_HANDLERS =
  "too many of the client's messages are still being handled (limits.runningHandlers)";

export function upLimits(limits: Limits): MessageLimits {
  return { bytes: limits.upBytes, nested: limits.upNested, depth: limits.depth };
}

export function downLimits(limits: Limits): MessageLimits {
  return { bytes: limits.downBytes, nested: INT32_MAX, depth: limits.depth };
}

export function describeFault(route: Route, fault: Fault): string {
  return fault.describe(route.type === undefined ? route.constant : route.type.name);
}

/** The outcome of a message that could not be encoded. */
export function encodeFailure<Value, Bytes>(
  { codec, log }: Pick<Environment<Value, Bytes>, "codec" | "log">,
  route: Route,
): Outcome {
  const fault = codec.encodeFault();
  if (fault.kind === "invalid") return describeFault(route, fault);
  log("warn", `${route.constant} was not sent: ${fault.reason}`);
  return NetError.E_TOO_LARGE;
}
