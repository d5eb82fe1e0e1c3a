import { nameOfCode } from "../../core/js/code-names.js";
import type { MessageRow } from "./api.js";
import { summarize } from "./payloads.js";
import type { Exchange, Reply } from "./traffic.js";

export function hasBody(reply: Reply | undefined): reply is Reply {
  return reply !== undefined && reply.id !== 0;
}

/** The row has no decoded text yet; a search adds that. */
export function rowOf(exchange: Exchange): MessageRow {
  const { number, room, direction, uids, isInjected, reply } = exchange;
  const { name, size } = summarize(exchange);
  return {
    name,
    size,
    number,
    time: performance.timeOrigin + exchange.time,
    room,
    direction,
    uid: uids[0],
    players: uids.length,
    isInjected,
    reply: reply && {
      code: reply.code,
      status: nameOfCode(reply.code, reply.protocol.schema.errors) ?? `Code ${reply.code}`,
      after: reply.after,
      body: hasBody(reply) ? summarize(reply) : undefined,
    },
  };
}
