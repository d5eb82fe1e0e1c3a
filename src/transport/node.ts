import { WebSocket } from "ws";
import type { Platform } from "./platform.js";
import { realtimeScheduler } from "./realtime.js";
import { webSocketDial } from "./websocket.js";

/** How long a peer gets to answer a WebSocket close before its socket is dropped. */
export const CLOSE_TIMEOUT_MS = 5000;

export const nodePlatform: Platform = {
  // `setImmediate` runs after the turn's I/O, so the answers to all that was read in it share their frames.
  createScheduler: () => realtimeScheduler(setImmediate, setImmediate),
  dial(url) {
    const options = { perMessageDeflate: false, maxPayload: 0, closeTimeout: CLOSE_TIMEOUT_MS };
    return webSocketDial(url, () => new WebSocket(url, options));
  },
};
