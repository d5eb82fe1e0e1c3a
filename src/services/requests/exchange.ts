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

/** The bytes travel as Latin-1 text, which V8 serializes several times as fast as a typed array. */
type SentRequest = [from: string, name: string, text: string];
type SentReply = [code: number] | [code: number, name: string, text: string];

const REQUEST: Subject<SentRequest, SentReply> = "requests.message";

const toText = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
const toBytes = (text: string): Uint8Array => new Uint8Array(Buffer.from(text, "latin1"));

function writeReply({ code, name, bytes }: Reply): SentReply {
  return name === undefined ? [code] : [code, name, toText(bytes!)];
}

function readReply([code, name, text]: SentReply): Reply {
  return name === undefined ? { code } : { code, name, bytes: toBytes(text!) };
}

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
    [room.lease.name, name, toText(bytes)],
    (outcome) =>
      done(outcome.failure === undefined ? readReply(outcome.answer) : { code: CODES[outcome.failure] }),
    seconds,
  );
}

/** Gives `handler` each request that reaches the room. What that returns is called if the request times out. */
export function handleRequests(
  room: RoomContext,
  handler: (request: Request, reply: (reply: Reply) => void) => (() => void) | void,
): void {
  room.inbox.handle(REQUEST, ([from, name, text], reply) => {
    const onTimeout = handler({ from, name, bytes: toBytes(text) }, (answer) => reply(writeReply(answer)));
    return () => {
      room.log("error", `${name} from the room ${from} has timed out without a reply`);
      if (typeof onTimeout === "function") onTimeout();
    };
  });
}
