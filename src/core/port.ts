import type { Route, Routes } from "./codec/protocol.js";
import type { Outcome } from "./rpc/calls.js";
import type { ClientEvents, ClientManager } from "./rpc/client-manager.js";
import type { DsManager, Request } from "./rpc/ds-manager.js";
import { SUCCESS } from "./rpc/net-error.js";
import { INT32_MAX, INT32_MIN } from "./settings.js";

// The managers as Lua calls them, on every host: these functions check a script's arguments, and look up its ids.

/** @noSelf */
export interface DsReceiver<Value> {
  onRequest: (id: number, uid: number, replyId: number, ticket: number, message: Value) => void;
}

/** @noSelf */
export interface DsPort<Value> {
  /** Says what is wrong with a message id, if anything is. */
  checkId: (id: number | undefined) => string | undefined;
  register: (id: number, place: string, concurrent: boolean, warnAfter?: number, timeout?: number) => boolean;
  unregister: (id: number) => void;
  reply: (
    uid: number | undefined,
    replyId: number | undefined,
    ticket: number,
    error?: number,
    id?: number,
    message?: Value,
  ) => Outcome;
  fail: (uid: number, replyId: number, ticket: number) => void;
  send: (
    uid: number | undefined,
    id: number | undefined,
    message: Value | undefined,
    unreliable: boolean,
  ) => Outcome;
  multicast: (
    uids: number[],
    id: number | undefined,
    message: Value | undefined,
    unreliable: boolean,
  ) => Outcome;
  broadcast: (id: number | undefined, message: Value | undefined, unreliable: boolean) => Outcome;
}

/** @noSelf */
export interface ClientReceiver<Value> {
  onReply: (handle: number, error: number, message: Value | undefined) => void;
  onPush: (id: number, message: Value) => void;
  onClockReady: () => void;
}

/** @noSelf */
export interface ClientPort<Value> {
  checkId: (id: number | undefined) => string | undefined;
  /** Without a handle, no answer is wanted. */
  send: (id: number | undefined, message: Value | undefined, handle: number | undefined) => Outcome;
  sendUnreliable: (id: number | undefined, message: Value | undefined) => Outcome;
}

function findRoute(protocol: Routes, id: number | undefined): Route | undefined {
  return id === undefined ? undefined : protocol.route(id);
}

function unknownId(id: number | undefined): string {
  return typeof id !== "number" || Number.isNaN(id)
    ? "expected a message id; check the spelling of its name in MessageEnum"
    : `${id} is not the id of a message in the protocol`;
}

export function checkId(protocol: Routes, id: number | undefined): string | undefined {
  return findRoute(protocol, id) === undefined ? unknownId(id) : undefined;
}

export function createDsPort<Value, Bytes>(
  protocol: Routes,
  manager: DsManager<Value, Bytes>,
  script: DsReceiver<Value>,
): DsPort<Value> {
  function run(request: Request, message: Value): void {
    script.onRequest(request.route.id, request.uid, request.replyId, request.ticket, message);
  }

  return {
    checkId: (id) => checkId(protocol, id),
    register: (id, place, concurrent, warnAfter, timeout) =>
      manager.register(protocol.route(id)!, { place, concurrent, warnAfter, timeout, run }),
    unregister: (id) => manager.unregister(id),
    reply(uid, replyId, ticket, error, id, message) {
      if (replyId === 0) return SUCCESS;
      if (typeof uid !== "number" || typeof replyId !== "number")
        return "expected a UID and a reply id first";
      if (typeof error !== "number" || error % 1 !== 0 || error < INT32_MIN || error > INT32_MAX) {
        return "expected an int32 error code; check the spelling of its name in MessageError";
      }
      const route = findRoute(protocol, id);
      if (route === undefined && (message !== undefined || (id !== undefined && id !== 0)))
        return unknownId(id);
      return manager.reply(uid, replyId, ticket, error, route, message);
    },
    fail: (uid, replyId, ticket) => manager.fail(uid, replyId, ticket),
    send(uid, id, message, unreliable) {
      if (typeof uid !== "number") return "expected a player's UID first";
      const route = findRoute(protocol, id);
      return route === undefined ? unknownId(id) : manager.send(uid, route, message, unreliable);
    },
    multicast(uids, id, message, unreliable) {
      const route = findRoute(protocol, id);
      return route === undefined ? unknownId(id) : manager.multicast(uids, route, message, unreliable);
    },
    broadcast(id, message, unreliable) {
      const route = findRoute(protocol, id);
      return route === undefined ? unknownId(id) : manager.broadcast(route, message, unreliable);
    },
  };
}

export function scriptEvents<Value>(script: ClientReceiver<Value>): ClientEvents<Value, number> {
  return {
    onReply: (handle, error, _route, message) => script.onReply(handle, error, message),
    onPush: (route, message) => script.onPush(route.id, message),
    onClockReady: () => script.onClockReady(),
  };
}

export function createClientPort<Value, Bytes>(
  protocol: Routes,
  manager: ClientManager<Value, Bytes, number>,
): ClientPort<Value> {
  return {
    checkId: (id) => checkId(protocol, id),
    send(id, message, handle) {
      const route = findRoute(protocol, id);
      return route === undefined ? unknownId(id) : manager.send(route, message, handle);
    },
    sendUnreliable(id, message) {
      const route = findRoute(protocol, id);
      return route === undefined ? unknownId(id) : manager.sendUnreliable(route, message);
    },
  };
}
