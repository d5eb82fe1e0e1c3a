import { fetchSchema } from "../../../src/client/node.js";
import { Client } from "../../../src/client/typed-client.js";
import { type GameRoom, serve } from "../../../src/server/index.js";
import { nodePlatform } from "../../../src/transport/node.js";
import { benchPath } from "../../lib/paths.js";
import { freePort, HOST } from "../../lib/ports.js";
import type { Step } from "../system.js";
import { keepAsking, newListener, Publisher, type Start } from "./system.js";

interface Job {
  count: number;
  seconds: number;
}

type Protocol = Record<"E_STEP", { read: Step; write: Step }> &
  Record<"E_OPEN" | "E_ASK" | "E_PUBLISH", { read: Job; write: Partial<Job> }>;

/** A new Redis grants no room for one lease. */
const LEASE_SECONDS = 2;

function setUpRoom(room: GameRoom<Protocol>): void {
  const { rooms, topics } = room;
  if (room.kind === "listener") {
    const { isLast } = room.options as { isLast: boolean };
    return void topics.subscribe(
      "news",
      newListener(isLast, () => topics.publish("heard", true)),
    );
  }
  const publisher = new Publisher((news) => topics.publish("news", news));
  const request = (step: Step): Promise<Step> => rooms.request("host", "E_STEP", step, { reply: "E_STEP" });
  topics.subscribe("heard", () => publisher.onBurstHeard());
  rooms.handle("E_STEP", (step) => step, { reply: "E_STEP" });
  room.handle("E_OPEN", async ({ count }) => {
    for (let index = 1; index <= count; index++)
      await room.createRoom("listener", { isLast: index === count }, { public: true });
  });
  room.handle("E_ASK", async (job) => ({ count: await keepAsking(request, job.count, job.seconds) }), {
    reply: "E_ASK",
  });
  room.handle("E_PUBLISH", async (job) => ({ count: await publisher.run(job.count, job.seconds) }), {
    reply: "E_PUBLISH",
  });
}

/** A client opens the process's room, and starts each job there. */
function startWith(room: typeof setUpRoom | undefined): Start {
  return async (redis, role) => {
    const port = await freePort();
    const url = `ws://${HOST}:${port}`;
    const game = benchPath("scale/across/game");
    const log = (level: string, text: string): void => {
      if (level === "error") throw new Error(text);
    };
    await serve({ game, host: HOST, port, room, redis, publicUrl: url, leaseSeconds: LEASE_SECONDS, log });
    const client = new Client<Protocol>(
      await fetchSchema(url),
      nodePlatform.createScheduler(),
      nodePlatform.dial(url),
      { room: role },
    );
    await client.joined;
    const run = (name: "E_ASK" | "E_PUBLISH") => async (count: number, seconds: number) =>
      (await client.request(name, { count, seconds }, { reply: name })).count;
    return {
      openListeners: async (count) => void (await client.request("E_OPEN", { count })),
      ask: run("E_ASK"),
      publish: run("E_PUBLISH"),
    };
  };
}

export const startInTypeScript = startWith(setUpRoom);

export const startInLua = startWith(undefined);
