// What lua/engine_rpc/ takes from the core. typescript-to-lua compiles this file and all that it imports.

import { Fault } from "./codec/fault.js";
import { Protocol } from "./codec/protocol.js";
import type { Schema } from "./codec/schema.js";
import type { Environment } from "./rpc/calls.js";
import { type ClientEvents, ClientManager } from "./rpc/client-manager.js";
import { DsManager } from "./rpc/ds-manager.js";
import { Scheduler } from "./time/scheduler.js";

export { serverClock } from "./clock/clock.js";
export { createCodec } from "./codec/codec.js";
export { tooManyBytes } from "./codec/fault.js";
export { createClientPort, createDsPort, scriptEvents } from "./port.js";
export { CLOCK_ID } from "./rpc/calls.js";
export { NetError } from "./rpc/net-error.js";

export function createMap(): Map<unknown, unknown> {
  return new Map();
}

export function createProtocol(schema: Schema): Protocol {
  return new Protocol(schema);
}

export function createFault(kind: Fault["kind"], reason: string): Fault {
  return new Fault(kind, reason);
}

/** The engine looks at it once a frame, so it needs no waking. */
export function createScheduler(now: (this: void) => number): Scheduler {
  return new Scheduler(now, () => undefined);
}

export function createDsManager<Value>(environment: Environment<Value, string>): DsManager<Value, string> {
  return new DsManager(environment);
}

export function createClientManager<Value>(
  environment: Environment<Value, string>,
  events: ClientEvents<Value, number>,
): ClientManager<Value, string, number> {
  return new ClientManager(environment, events);
}
