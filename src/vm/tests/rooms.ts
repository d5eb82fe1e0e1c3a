import type { Files } from "../../../test/support/games.js";
import { stageOf } from "../../../test/support/stage.js";

export const MIB = 1024 * 1024;

export function withLimits(limits: Record<string, number>): Files {
  return { "tidewire.json": JSON.stringify({ limits }) };
}

/** A room's script whose handler runs `code`, as line 2, for a message with `n` = 1, and answers any other. */
export function handlerWith(code: string): string {
  return `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply) if message.n == 1 then
    ${code}
  end reply(0, MessageEnum.E_ANSWER, message) end)`;
}

/** Runs `code` in a handler of the room "bad", and then asks that room and the room "good" for an answer. */
export async function runBeside(code: string, limits: Record<string, number>) {
  const { stage, server } = stageOf({ "server/main.lua": handlerWith(code), ...withLimits(limits) });
  const [bad, good] = ["bad", "good"].map((room) => stage.addClient({ room }));
  let reason: string | undefined;
  void bad.closed.then((why) => (reason = why));
  const codes = [1, 2].map((n) =>
    bad.request("E_ASK", { n }).then(
      () => 0,
      (error: { code: number }) => error.code,
    ),
  );
  await stage.advance(2);
  const answer = good.request("E_ASK", { n: 7 });
  await stage.advance(1);
  return {
    reason,
    codes: Promise.all(codes),
    printed: server.printed,
    logs: server.logs,
    answer: (await answer).message,
  };
}
