import { z } from "zod";
import { type Api, TIME_COLUMNS } from "./api.js";

const room = z.string();
const number = z.int();

/** What each call of the API takes. */
export const REQUESTS: { [Name in keyof Api]: z.ZodType<Parameters<Api[Name]>[0]> } = {
  poll: z.object({
    room: room.optional(),
    target: room.optional(),
    timeOrder: z.object({ column: z.enum(TIME_COLUMNS), isAscending: z.boolean() }).optional(),
    search: z.string(),
    messages: z
      .object({
        since: number,
        uid: number.optional(),
        words: z.string(),
        only: z.enum(["all", "in", "out", "failed"]),
      })
      .optional(),
    linesSince: number,
  }),
  detail: z.object({ number }),
  bytes: z.object({ number, part: z.enum(["message", "reply"]) }),
  protocol: z.object({ room }),
  template: z.object({ room, name: z.string() }),
  send: z.object({
    room,
    name: z.string(),
    text: z.string(),
    direction: z.enum(["request", "message", "push", "unreliable push"]),
    uids: z.array(number).optional(),
  }),
  run: z.object({ room, code: z.string() }),
  stop: z.object({ room }),
  resetTimes: z.object({}),
};
