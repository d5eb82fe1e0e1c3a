// Requests between rooms as bytes, which is the same for Lua and TypeScript.

import { NetError } from "../../core/rpc/net-error.js";
import type { Subject } from "../../server/cluster/bus.js";
import type { RoomFailure } from "../../server/room-router.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Encoded } from "../messaging/encoded.js";

export interface Request extends Encoded {
  from: string;
}

export interface Reply extends Partial<Encoded> {
  code: number;
}

const REQUEST: Subject<Request, Reply> = "requests.message";

const CODES: Record<RoomFailure, number> = {
  "no room": NetError.E_REFUSED,
  unreachable: NetError.E_REFUSED,
  full: NetError.E_QUEUE_FULL,
  unhandled: NetError.E_NO_HANDLER,
  lost: NetError.E_DISCONNECTED,
  timeout: NetError.E_TIMEOUT,
};

export const LONGEST_TIMEOUT_SECONDS = 3600;

export function sendRequest(
  room: RoomContext,
  to: string,
  { name, bytes }: Encoded,
  seconds: number | undefined,
  done: (reply: Reply) => void,
): void {
  room.server.router.request(
    to,
    REQUEST,
    { from: room.lease.name, name, bytes },
    (outcome) => done(outcome.failure === undefined ? outcome.answer : { code: CODES[outcome.failure] }),
    seconds,
  );
}

/** Gives `handler` each request that reaches the room. What that returns is called if the request times out. */
export function handleRequests(
  room: RoomContext,
  handler: (request: Request, reply: (reply: Reply) => void) => (() => void) | void,
): void {
  room.inbox.handle(REQUEST, (request, reply) => {
    const onTimeout = handler(request, reply);
    return () => {
      room.log("error", `${request.name} from the room ${request.from} has timed out without a reply`);
      if (typeof onTimeout === "function") onTimeout();
    };
  });
}
