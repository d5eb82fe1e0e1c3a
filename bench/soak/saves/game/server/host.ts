import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { defineHost, fn } from "tidewire/host";

/** Unlike Node's own, it has no timeout for a stall to trip. */
const agent = new Agent({ keepAlive: true });

/** `beganAt` tells a save that was under way when its process stalled from one that should never have begun. */
async function query(verb: string, key: string, epoch: number, value = 0): Promise<number> {
  const body = JSON.stringify({ verb, key, epoch, value, beganAt: Date.now() });
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    request(process.env.SOAK_DATABASE!, { method: "POST", agent }, resolve).on("error", reject).end(body),
  );
  const answer = await text(response);
  if (response.statusCode !== 200) throw new Error(answer);
  return Number(answer);
}

export default defineHost({
  authenticate: ({ token }) => ({ uid: Number(token) }),
  expose: {
    Database: {
      Load: fn(["string", "integer"], "integer", (key, epoch) => query("load", key, epoch)),
      Save: fn(["string", "integer", "integer"], "integer", (key, epoch, value) =>
        query("save", key, epoch, value),
      ),
    },
    ProcessId: fn([], "integer", () => process.pid),
  },
});
