import type { Call, Shape } from "../../api/host/shapes.js";

/** All by which a host reaches a script, besides the results of its synchronous calls. */
export type HostEvent =
  /** A call's promise has settled, with one value or with a problem. */
  | { type: "hostResult"; callId: number; values: unknown[]; problem?: string }
  /** The host calls the function that Lua keeps under the handle. An asynchronous callback has a `callId`. */
  | { type: "hostCallback"; handle: number; values: unknown[]; callId?: number }
  /** A callback has failed where no script could catch that. */
  | { type: "hostError"; report: string }
  /** The host has dropped a callback. */
  | { type: "hostRelease"; handle: number };

/** A script, as its host's events reach it. */
export interface HostReceiver {
  receive(event: HostEvent): void;
  /** The declared types of an event's values. Undefined for a callback that takes any. */
  shapesOf(event: HostEvent & { type: "hostResult" | "hostCallback" }): (Shape | undefined)[] | undefined;
}

/** How a room stands between its script and the host. */
export interface HostRoute {
  /** Takes an event on its way to `HostReceiver.receive`. */
  send: (event: HostEvent) => void;
  /** Makes a call, in place of the call's own body. */
  call?: (call: Call, args: unknown[]) => unknown;
}
