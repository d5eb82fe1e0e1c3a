import { createServer } from "node:http";
import { Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { applyMove, type Move, runTick, type Tick } from "../rules.js";
import { HOST, type Listen } from "../system.js";
import { portOf } from "./http-port.js";

// With no state there are no patches. Turning `patchRate` off would only swap its idle timer for a faster one.
class Arena extends Room {
  override onCreate(): void {
    this.onMessage("move", (_client: unknown, move: Move) => applyMove(move));
    this.onMessage("tick", (_client: unknown, tick: Tick) =>
      runTick(tick, (pose) => this.broadcast("pose", pose)),
    );
  }
}

export const listen: Listen = async () => {
  const http = createServer();
  const transport = new WebSocketTransport({ server: http });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  server.define("arena", Arena);
  await server.listen(0, HOST);
  return portOf(http);
};
