import { z } from "zod";
import type { Api } from "./api.js";

const room = z.string();
const number = z.int();

/** What each call of the API takes. */
export const REQUESTS: { [Name in keyof Api]: z.ZodType<Parameters<Api[Name]>[0]> } = {
  poll: z.object({
    room: room.optional(),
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
    uid: number.optional(),
  }),
  run: z.object({ room, code: z.string() }),
  resetTimes: z.object({}),
};
