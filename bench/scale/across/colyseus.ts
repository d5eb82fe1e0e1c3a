import { createServer } from "node:http";
import { matchMaker, Room, Server } from "@colyseus/core";
import { RedisDriver } from "@colyseus/redis-driver";
import { RedisPresence } from "@colyseus/redis-presence";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { HOST } from "../../lib/ports.js";
import type { Step } from "../system.js";
import { keepAsking, newListener, Publisher, type Start } from "./system.js";

class Host extends Room {
  override autoDispose = false;

  override onCreate(): void {
    this.roomId = "host";
  }

  step(step: Step): Step {
    return step;
  }
}

class Listener extends Room {
  override autoDispose = false;

  override async onCreate({ isLast }: { isLast: boolean }): Promise<void> {
    const listener = newListener(isLast, () => this.presence.publish("heard", true));
    await this.presence.subscribe("news", listener);
  }
}

export const start: Start = async (redis, role) => {
  const presence = new RedisPresence(redis);
  const server = new Server({
    transport: new WebSocketTransport({ server: createServer() }),
    presence,
    driver: new RedisDriver(redis),
    selectProcessIdToCreateRoom: async () => matchMaker.processId,
    greet: false,
    gracefullyShutdown: false,
  });
  server.define("host", Host);
  server.define("listener", Listener);
  await server.listen(0, HOST);
  presence.setMaxListeners(0);
  const publisher = new Publisher((news) => presence.publish("news", news));
  if (role === "host") await matchMaker.createRoom("host", {});
  else await presence.subscribe("heard", () => publisher.onBurstHeard());
  return {
    async openListeners(count) {
      for (let index = 1; index <= count; index++)
        await matchMaker.createRoom("listener", { isLast: index === count });
    },
    ask: (inFlight, seconds) =>
      keepAsking(
        (step) => matchMaker.remoteRoomCall<Host, "step">("host", "step", [step]),
        inFlight,
        seconds,
      ),
    publish: (burst, seconds) => publisher.run(burst, seconds),
  };
};
