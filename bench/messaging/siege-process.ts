import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { fetchSchema } from "../../src/client/node.js";
import { createCodec, NO_LIMITS } from "../../src/core/codec/codec.js";
import { Protocol } from "../../src/core/codec/protocol.js";
import { byteTools } from "../../src/core/js/bytes.js";
import { objectAdapter } from "../../src/core/js/object-adapter.js";
import { routeFinder } from "../../src/core/js/typed.js";
import { FrameWriter } from "../../src/core/link/frame-writer.js";
import { DEFAULT_SETTINGS } from "../../src/core/settings.js";
import { answerParent } from "../lib/child.js";
import { HOST } from "../lib/ports.js";
import { playerMove } from "./rules.js";

/** About as long as a fresh connection's burst lasts, so that the server is never done with it. */
const FLOOD_MS = 250;

const writer = new FrameWriter(byteTools);
let floods = 0;

async function join(address: string): Promise<WebSocket> {
  const socket = new WebSocket(address).on("error", () => undefined);
  await once(socket, "open");
  socket.send(writer.hello({ room: "", token: "", follows: "", lostKey: "" }));
  await once(socket, "message");
  return socket;
}

/** Asks for as much as the rate allows, and reads nothing. */
async function stall(address: string, batch: Uint8Array): Promise<void> {
  const socket = await join(address);
  socket.pause();
  setInterval(() => socket.send(batch), 50);
}

/** Sends as fast as it can, and joins afresh to get a new allowance. */
async function flood(address: string, batch: Uint8Array): Promise<void> {
  for (; ; floods++) {
    const socket = await join(address);
    const pour = (error?: Error): void => void (error ?? socket.send(batch, pour));
    pour();
    await sleep(FLOOD_MS);
    socket.terminate();
  }
}

/** Sends one batch in each session. */
async function hitAndRun(address: string, batch: Uint8Array, stayMs: number): Promise<void> {
  for (;;) {
    const socket = await join(address);
    socket.send(batch);
    await sleep(stayMs);
    socket.terminate();
  }
}

const api = {
  async begin(port: number): Promise<void> {
    const address = `ws://${HOST}:${port}`;
    const findRoute = routeFinder(new Protocol(await fetchSchema(address)));
    const codec = createCodec(objectAdapter, "error", () => undefined);
    function requests(name: string, message: object, count: number, firstReplyId = 1): Uint8Array {
      const { id, type } = findRoute(name);
      const body = codec.encode(type, message, NO_LIMITS)!;
      return writer.join(
        Array.from({ length: count }, (_, index) => writer.request(id, firstReplyId + index, body)),
      );
    }
    const move = playerMove(1, 1);
    const largest = { moves: Array.from({ length: DEFAULT_SETTINGS.limits.upNested }, () => ({})) };
    await stall(address, requests("E_MOVE", move, 90));
    await stall(address, requests("E_ROUTE", largest, 4));
    void flood(address, requests("E_MOVE", move, 700));
    void hitAndRun(address, requests("E_ROUTE", largest, 4), FLOOD_MS);
    // All of these wait behind the first, and are free to run at the same moment.
    void hitAndRun(
      address,
      writer.join([requests("E_REST", {}, 1), requests("E_MOVE", move, 9000, 2)]),
      1000,
    );
  },
  floods: () => floods,
};

export type SiegeApi = typeof api;

answerParent(api);
